// The mirrors actor: it owns the list of mirrors, and keeps an actor and a folder for each.

#include "actors/master/master_actors.hpp"
#include "actors/master/mirrors/mirror_actors.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/platform/hash.hpp"

namespace drover {
namespace {

using Records = std::vector<MirrorRecord>;

/// What came from another URL must never be served under this one.
std::string folder_name_of(const MirrorRecord& mirror) {
  return mirror.name + "-" + Digest{sha256(mirror.url)}.hex().substr(0, 16);
}

void remove_others(const fs::path& root, const std::set<std::string>& kept) {
  for (const fs::path& folder : std::vector<fs::path>(fs::directory_iterator(root), {})) {
    if (!kept.contains(folder.filename().string())) {
      result_of([&] { remove_tree(folder); });  // What is left goes at the next change or start.
    }
  }
}

class Mirrors : public StoreClient<MirrorsActor> {
 public:
  static constexpr auto kind = "mirrors";

  Mirrors(Self self, Core core) : StoreClient(self), core_(std::move(core)) {
    disk_.run([&database = core_.context->database] { return database.read(store::ListMirrors{}); },
              [this](const Result<Records>& records) {
                if (!has_changed_) {
                  follow(records.value());
                }
              });
  }

  Behavior behavior() override {
    return handlers(
        [this](PutMirror& order) {
          return change(store::PutMirror{std::move(order.mirror), order.keeps_teams});
        },
        [this](RemoveMirror& order) { return change(store::RemoveMirror{std::move(order.name)}); });
  }

 private:
  template <class Request>
  caf::typed_response_promise<Result<Done>> change(Request request) {
    return carry_out(core_.store, std::move(request), [this](const Records& records) {
      has_changed_ = true;
      follow(records);
    });
  }

  void follow(const Records& records) {
    std::set<std::string> folders;
    std::ranges::transform(records, std::inserter(folders, folders.end()), folder_name_of);
    std::erase_if(running_, [&](const auto& mirror) {
      const bool is_gone = !folders.contains(mirror.first);
      if (is_gone) {
        stop(*mirror.second);
      }
      return is_gone;
    });
    for (const MirrorRecord& record : records) {
      if (!running_.contains(folder_name_of(record))) {
        start(record);
      }
    }
    disk_.run([root = root(), folders] { remove_others(root, folders); });
  }

  void start(const MirrorRecord& record) {
    const MasterContext* context = core_.context;
    const MirrorSettings settings{
        record.name, record.url, root() / folder_name_of(record), context->settings.mirror_limit,
        [context, record] {
          return context->database.read(store::GetCredentials{context->settings.home, record});
        }};
    const auto slot = running_[folder_name_of(record)] = std::make_shared<MirrorActor>();
    supervise([this, settings, weak = std::weak_ptr(slot)] {
      const auto wanted = weak.lock();
      return wanted ? *wanted = spawn_mirror(below(), settings) : MirrorActor();
    });
  }

  fs::path root() const { return core_.context->settings.home / "mirrors"; }

  std::string doing() const override { return "supervising"; }
  nlohmann::json state() const override { return {{"mirrors", running_.size()}}; }

  Core core_;
  Worker disk_{node().blob_work, turn()};
  std::map<std::string, std::shared_ptr<MirrorActor>> running_;  ///< By the folder's name.
  bool has_changed_ = false;
};

}  // namespace

AnyActor spawn_mirrors(const Place& place, const Core& core) {
  return spawn<Mirrors>(place, "", core);
}

}  // namespace drover
