// The store actor: group commit. Whatever arrives during one commit goes into the next, so a slow
// disk adds latency and takes no throughput.

#include "actors/master/store/client.hpp"
#include "actors/master/store/sql.hpp"
#include "actors/platform/diagnostics.hpp"
#include "config/units.hpp"
#include "messages/store_news.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr Duration retry_delay = 500ms;
/// After a whole one of these without a commit, deferred changes get one of their own.
constexpr Duration quiet_interval = 500ms;
/// Behind a commit that has taken this long, changes are refused. A change waits for two commits at
/// most, which is then less than any caller's patience. So no caller leaves a change in the queue.
constexpr Duration stall_limit = 25s;

/// Rewrites a page, and changes nothing.
void probe(Sql& sql) {
  for (int flip = 0; flip < 2; ++flip) {
    sql.run("UPDATE farm SET queue_paused = NOT queue_paused");
  }
}

class Store : public Actor<StoreActor> {
 public:
  static constexpr auto kind = "store";

  Store(Self self, Database* database, Executor* thread,
        std::function<std::optional<Error>()> outage)
      : Actor(self), database_(*database), thread_(*thread), outage_(std::move(outage)) {
    every(quiet_interval, [this] {
      refuse_if_stalled();
      commit_deferred();
    });
  }

  Behavior behavior() override {
    return handlers(
        [this](Commit& request) {
          auto answer = promise<Result<Done>>();
          waiting_.push_back({std::move(request), answer});
          refuse_if_stalled();
          commit_waiting();
          return answer;
        },
        [this](CheckStore) {
          const auto trouble = database_.trouble();
          return failing_ && trouble ? Result<Done>(*trouble) : check_stall();
        });
  }

 private:
  struct Pending {
    Commit request;
    caf::typed_response_promise<Result<Done>> answer;

    void reply(const Result<Done>& result) {
      if (answer.pending()) {
        answer.deliver(result);
      }
    }
  };
  using Results = std::vector<Result<Done>>;

  Result<Done> check_stall() const {
    if (const auto outage = outage_()) {
      return Error(outage->kind(),
                   std::string(outage->what()) + "; nothing was changed, so try again",
                   outage->source());
    }
    if (group_.empty() || now() - began_ < stall_limit) {
      return Done{};
    }
    return Error(
        Error::Kind::unavailable,
        fmt::format(
            "the master's disk has not finished a write in {}, so nothing was changed; try again",
            describe_duration(stall_limit)));
  }

  void refuse_if_stalled() {
    if (const auto flowing = check_stall(); !flowing) {
      waiting_ = insisting(std::exchange(waiting_, {}), flowing.error());
    }
  }

  /// Answers all others with `error`.
  static std::vector<Pending> insisting(std::vector<Pending> all, const Error& error) {
    std::vector<Pending> kept;
    for (Pending& pending : all) {
      if (pending.request.insist) {
        kept.push_back(std::move(pending));
      } else {
        pending.reply(error);
      }
    }
    return kept;
  }

  void commit_deferred() {
    if (std::exchange(is_quiet_, true) && !busy_ && database_.hurry()) {
      waiting_.push_back({{store::Nothing{}}});
      commit_waiting();
    }
  }

  void commit_waiting() {
    if (busy_ || waiting_.empty()) {
      return;
    }
    busy_ = true;
    began_ = now();
    group_ = std::exchange(waiting_, {});
    std::vector<Database::Change> changes;
    for (const Pending& pending : group_) {
      changes.push_back(pending.request.change);
    }
    offload(
        thread_, [&database = database_, changes] { return database.commit(changes); },
        [this](const Result<Results>& results) {
          if (results) {
            succeed(results.value(), std::chrono::duration_cast<Duration>(now() - began_));
          } else {
            fail(results.error());
          }
        });
  }

  void succeed(const Results& results, Duration latency) {
    ++commits_;
    changes_ += results.size();
    last_size_ = results.size();
    last_latency_ = latency;
    slowest_ = std::max(slowest_, latency);
    // One that is restarting misses nothing, as it begins by reading the store.
    for (const auto& [listener, subject] : database_.take_news()) {
      send(find_actor<StoreListener>(listener.c_str()), StoreNews{subject});
    }
    for (std::size_t index = 0; index < results.size(); ++index) {
      group_[index].reply(results[index]);
    }
    group_.clear();
    if (failing_ && !database_.trouble()) {
      failing_ = false;
      report_info("the master can store its state again");
    }
    resume();
  }

  void fail(const Error& error) {
    if (!std::exchange(failing_, true)) {
      report_error("{}", error.what());
    }
    const std::vector<Pending> again = insisting(std::exchange(group_, {}), error);
    waiting_.insert(waiting_.begin(), again.begin(), again.end());
    after(retry_delay, [this] { resume(); });
  }

  void resume() {
    busy_ = false;
    is_quiet_ = false;
    if (failing_ && waiting_.empty()) {
      waiting_.push_back({{probe}});  // Only a write shows that the disk has recovered.
    }
    commit_waiting();
  }

  std::string doing() const override {
    return failing_         ? "waiting for the disk to recover"
           : group_.empty() ? "idle"
                            : fmt::format("committing {} changes", group_.size());
  }

  nlohmann::json state() const override {
    const auto trouble = database_.trouble();
    return {{"commits", commits_},
            {"changes", changes_},
            {"waiting", waiting_.size()},
            {"last_commit_changes", last_size_},
            {"last_commit_ms", last_latency_.count()},
            {"slowest_commit_ms", slowest_.count()},
            {"trouble", trouble ? trouble->what() : ""}};
  }

  Database& database_;
  Executor& thread_;
  std::function<std::optional<Error>()> outage_;
  std::vector<Pending> waiting_;  ///< Bounded by its senders, each of which waits for its answer.
  std::vector<Pending> group_;
  Time began_;
  bool busy_ = false;
  bool is_quiet_ = false;
  bool failing_ = false;
  std::uint64_t commits_ = 0;
  std::uint64_t changes_ = 0;
  std::size_t last_size_ = 0;
  Duration last_latency_{};
  Duration slowest_{};
};

}  // namespace

StoreActor spawn_store(const Place& place, Database& database, Executor& thread,
                       std::function<std::optional<Error>()> outage) {
  return spawn<Store>(place, "", &database, &thread, std::move(outage));
}

}  // namespace drover
