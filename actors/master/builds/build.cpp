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
    supervise([this] { return attempt_ = spawn_attempt(below(), core_, handle(), placement_); },
              [this](bool crashed) {
                if (!crashed) {
                  quit();
                }
              });
  }

  Behavior behavior() override {
    return handlers([this](const CancelBuild& request) { send(attempt_, request); },
                    [this](const AttemptStatus& status) { status_ = status; },
                    [this](const Conclude& request) { return conclude(request.ending); });
  }

 private:
  caf::typed_response_promise<Done> conclude(const std::optional<Ending>& ending) {
    is_concluding_ = true;
    auto answer = promise<Done>();
    insist(core_.store,
           store::FinishAttempt{placement_.id, ending.value_or(Ending{}),
                                core_.context->settings.log_policy},
           [this, answer, ending](const std::vector<QueuedAttempt>& follow_ups) mutable {
             if (ending) {
               meters().results.add(name_of(ending->outcome.result));
             }
             for (const QueuedAttempt& attempt : follow_ups) {
               send(core_.scheduler, attempt);
             }
             answer.deliver(Done{});
           });
    return answer;
  }

  std::string doing() const override {
    return is_concluding_ ? "committing its result"
                          : fmt::format("running on {}", placement_.agent);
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
  bool is_concluding_ = false;
};

}  // namespace

BuildActor spawn_build(const Place& place, const Core& core, const Placement& placement) {
  return spawn<Build>(place, placement.name.text(), core, placement);
}

}  // namespace drover
