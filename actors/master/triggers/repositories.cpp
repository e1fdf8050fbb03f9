// The repositories actor keeps a watcher and a clone for each repository that a job names.
#include <boost/filesystem/operations.hpp>

#include "actors/master/master_actors.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/master/triggers/survey.hpp"

namespace drover {
namespace {

/// Between the first looks of a master that starts, so that their polls stay spread out.
constexpr Duration stagger{50};

std::vector<std::string> list_and_tidy(const MasterContext& context) {
  auto names = context.database.read(store::ListRepositories{});
  const std::set kept(names.begin(), names.end());
  boost::system::error_code none;
  for (const fs::path& clone : std::vector<fs::path>(
           fs::directory_iterator(RepositorySurvey::folder_of_clones(context), none), {})) {
    if (!kept.contains(clone.filename().string())) {
      result_of([&] { remove_tree(clone); });
    }
  }
  return names;
}

class Supervisor : public Actor<RepositoriesActor> {
 public:
  static constexpr auto kind = "repositories";

  Supervisor(Self self, Core core) : Actor(self), core_(std::move(core)) {
    worker_.run([context = core_.context] { return list_and_tidy(*context); },
                [this](const Result<std::vector<std::string>>& names) {
                  for (Duration delay{}; const std::string& name : names.value()) {
                    start(name, std::exchange(delay, delay + stagger));
                  }
                });
  }

  Behavior behavior() override {
    return handlers(
        [this](const StoreNews& news) {
          follow(news.subject, [this, news](const WatcherActor& watcher) { send(watcher, news); });
        },
        [this](const FindWatcher& request) {
          auto answer = promise<FoundWatcher>();
          follow(request.repository, [answer](const WatcherActor& watcher) mutable {
            answer.deliver(FoundWatcher{watcher});
          });
          return answer;
        });
  }

 private:
  /// Starts or stops the watcher as the store says, and gives it to `then`.
  void follow(const std::string& name, std::function<void(const WatcherActor&)> then) {
    worker_.run([context = core_.context,
                 name] { return context->database.read(store::HasRepository{name}); },
                [this, name, then = std::move(then)](const Result<bool>& is_named) {
                  if (!is_named.value()) {
                    end(name);
                  } else if (!watchers_.contains(name)) {
                    start(name, stagger);
                  }
                  then(is_named.value() ? *watchers_.at(name) : WatcherActor());
                });
  }

  void start(const std::string& name, Duration delay) {
    const auto slot = watchers_[name] = std::make_shared<WatcherActor>();
    supervise([this, name, delay, weak = std::weak_ptr(slot)] {
      const auto wanted = weak.lock();
      return wanted ? *wanted = spawn_watcher(below(), core_, name, *wanted ? Duration() : delay)
                    : WatcherActor();
    });
  }

  void end(const std::string& name) {
    if (const auto watcher = watchers_.extract(name)) {
      stop(*watcher.mapped());
      worker_.run([clone = RepositorySurvey::folder_of_clones(*core_.context) / name] {
        remove_tree(clone);
      });
    }
  }

  std::string doing() const override { return "supervising"; }

  nlohmann::json state() const override { return {{"repositories", watchers_.size()}}; }

  Core core_;
  Worker worker_{node().outside, turn()};
  std::map<std::string, std::shared_ptr<WatcherActor>> watchers_;
};

}  // namespace

AnyActor spawn_repositories(const Place& place, const Core& core) {
  return spawn<Supervisor>(place, "", core);
}

}  // namespace drover
