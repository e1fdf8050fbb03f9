// The build actor supervises a build's attempt, commits the build's result, and queues the builds
// that follow from it.

#include <fmt/core.h>

#include "actors/master/master_actors.hpp"
#include "actors/platform/meters.hpp"

namespace drover {
namespace {

class Build : public StoreClient<BuildActor> {
 public:
  static constexpr auto kind = "build";

  Build(Self self, Core core, Placement placement)
      : StoreClient(self), core_(std::move(core)), placement_(std::move(placement)) {
    supervise([this] {
      return attempt_ =
                 is_closing_ ? AttemptActor() : spawn_attempt(below(), core_, handle(), placement_);
    });
  }

  Behavior behavior() override {
    return handlers([this](const CancelBuild& request) { send(attempt_, request); },
                    [this](const AttemptStatus& status) { status_ = status; },
                    [this](const Conclude& request) { conclude(request.ending); },
                    [this](Unsent) { requeue(); }, [this](Misplaced) { leave(false, {}); });
  }

 private:
  void conclude(const std::optional<Ending>& ending) {
    is_closing_ = true;
    insist(core_.store,
           store::FinishAttempt{placement_.id, ending.value_or(Ending{}),
                                core_.context->settings.log_policy},
           [this, ending](const std::vector<QueuedAttempt>& follow_ups) {
             if (ending) {
               meters().results.add(name_of(ending->outcome.result));
             }
             leave(true, follow_ups);
           });
  }

  void requeue() {
    is_closing_ = true;
    insist(core_.store, store::RequeueAttempt{placement_.id},
           [this](const std::optional<QueuedAttempt>& again) {
             leave(false, again ? std::vector{*again} : std::vector<QueuedAttempt>());
           });
  }

  /// In one turn with the actor's end, so that no restart can come between.
  void leave(bool has_run, const std::vector<QueuedAttempt>& to_queue) {
    send(core_.membership, LeaveAgent{placement_, has_run});
    send(core_.scheduler, ExecutorFreed{placement_.id, has_run});
    for (const QueuedAttempt& attempt : to_queue) {
      send(core_.scheduler, attempt);
    }
    quit();
  }

  std::string doing() const override {
    return is_closing_ ? "committing its result" : fmt::format("running on {}", placement_.agent);
  }

  nlohmann::json state() const override {
    return {{"job", placement_.name.job},
            {"number", placement_.name.number},
            {"agent", placement_.agent},
            {"steps_done", status_.steps_done},
            {"cancelled_by", status_.cancelled_by}};
  }

  Core core_;
  Placement placement_;
  AttemptActor attempt_;
  AttemptStatus status_;
  bool is_closing_ = false;
};

}  // namespace

BuildActor spawn_build(const Place& place, const Core& core, const Placement& placement) {
  return spawn<Build>(place, placement.name.text(), core, placement);
}

}  // namespace drover
