// The scheduler actor owns the queue and the executors. It commits each change that users make to
// them, and then applies it to the BuildQueue. Members and attempts tell it of their own changes.

#include <fmt/core.h>

#include "actors/master/master_actors.hpp"
#include "actors/master/scheduling/build_queue.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t queue_limit = 100'000;
constexpr Duration longest_await = 5s;

class Scheduler : public StoreClient<SchedulerActor> {
 public:
  static constexpr auto kind = "scheduler";

  Scheduler(Self self, Core core, const Snapshot& snapshot)
      : StoreClient(self), core_(std::move(core)) {
    restore(snapshot);
    every(longest_await, [this] {
      while (!awaiting_.empty()) {
        announce_start(awaiting_.begin()->first);
      }
    });
  }

  Behavior behavior() override {
    return handlers([this](Submission& submission) { return submit(std::move(submission)); },
                    [this](const CancelBuild& request) { return cancel(request); },
                    [this](const PutJob& request) {
                      return change(store::PutJob{request.job},
                                    [this](const JobRules& rules) { queue_.put_job(rules); });
                    },
                    [this](const EnableJob& request) {
                      return change(store::EnableJob{request.job, request.enabled},
                                    [this](const JobRules& rules) { queue_.put_job(rules); });
                    },
                    [this](const RemoveJob& request) {
                      return change(store::RemoveJob{request.job},
                                    [this, request](Done) { queue_.remove_job(request.job); });
                    },
                    [this](PauseQueue request) {
                      return change(store::PauseQueue{request.paused},
                                    [this, request](Done) { queue_.pause(request.paused); });
                    },
                    [this](const DrainAgent& request) {
                      return change(
                          store::DrainAgent{request.agent, request.draining},
                          [this, request](Done) { queue_.drain(request.agent, request.draining); });
                    },
                    [this](const AgentAdmitted& news) { queue_.admit(news.agent, now()); },
                    [this](const AgentRemoved& news) { queue_.remove_agent(news.agent); },
                    [this](const Presence& presence) {
                      queue_.update(presence, now());
                      dispatch();
                    },
                    [this](const QueuedAttempt& attempt) {
                      queue_.add(attempt);
                      dispatch();
                    },
                    [this](ExecutorFreed news) {
                      queue_.vacate(news.attempt, news.has_run);
                      dispatch();
                    },
                    [this](GetAgents) { return AgentList{queue_.agents(now())}; },
                    [this](GetFarmStatus) { return queue_.status(); },
                    [this](const Explain& request) { return explain(request); },
                    [this](AwaitStart request) { return await_start(request.attempt); });
  }

 private:
  void restore(const Snapshot& snapshot) {
    queue_.pause(snapshot.paused);
    for (const JobRules& job : snapshot.jobs) {
      queue_.put_job(job);
    }
    for (const AgentRecord& agent : snapshot.agents) {
      queue_.admit(agent, now());
    }
    for (const Placement& placement : snapshot.recent) {
      queue_.remember(placement);
    }
    for (const Placement& placement : snapshot.running) {
      queue_.occupy(placement);
    }
    for (const QueuedAttempt& attempt : snapshot.queued) {
      queue_.add(attempt);
    }
  }

  caf::typed_response_promise<Result<BuildRecord>> submit(Submission submission) {
    auto answer = promise<Result<BuildRecord>>();
    const std::string refusal =
        queue_.status().queued < queue_limit
            ? ""
            : fmt::format("the queue is at its limit of {} builds; try again later", queue_limit);
    commit(core_.store,
           store::AcceptBuild{std::move(submission), core_.context->settings.log_policy, refusal},
           [this, answer](const Result<Acceptance>& accepted) mutable {
             if (!accepted) {
               answer.deliver(Result<BuildRecord>(accepted.error()));
               return;
             }
             const auto& [build, rules, is_new] = accepted.value();
             if (is_new) {
               queue_.put_job(rules);
               queue_.add(QueuedAttempt::of(build));
               dispatch();
             }
             answer.deliver(Result<BuildRecord>(build));
           });
    return answer;
  }

  caf::typed_response_promise<Result<Done>> cancel(const CancelBuild& request) {
    return change(store::CancelBuild{request.build, request.by}, [this](const BuildRecord& build) {
      queue_.withdraw(build.attempt.id);
      announce_start(build.attempt.id);
      // An attempt that starts later than this reads the mark from the store.
      send(find_actor<BuildActor>("build", build.name.text()),
           CancelBuild{build.name, build.cancelled_by});
    });
  }

  template <class Request, class Apply>
  caf::typed_response_promise<Result<Done>> change(Request request, Apply apply) {
    return carry_out(core_.store, std::move(request), [this, apply](const auto& answer) {
      apply(answer);
      dispatch();
    });
  }

  void dispatch() {
    while (const auto placement = queue_.next()) {
      ask(core_.master, *placement, [this, id = placement->id](Done) { announce_start(id); });
    }
  }

  Explanations explain(const Explain& request) const {
    Explanations explanations;
    for (const AttemptId attempt : request.attempts) {
      explanations.reasons.push_back(queue_.explain(attempt));
    }
    return explanations;
  }

  caf::typed_response_promise<Done> await_start(AttemptId attempt) {
    auto answer = promise<Done>();
    awaiting_.emplace(attempt, answer);
    if (!queue_.is_queued(attempt)) {
      // Its actor is about to start or has just ended. The pause keeps the asker from spinning.
      after(2ms, [this, attempt] { announce_start(attempt); });
    }
    return answer;
  }

  void announce_start(AttemptId attempt) {
    while (auto waiter = awaiting_.extract(attempt)) {
      waiter.mapped().deliver(Done{});
    }
  }

  std::string doing() const override {
    const FarmStatus farm = queue_.status();
    return fmt::format("{}{} queued, {} running", farm.queue_paused ? "paused; " : "", farm.queued,
                       farm.running);
  }

  nlohmann::json state() const override {
    const FarmStatus farm = queue_.status();
    return {{"paused", farm.queue_paused}, {"queued", farm.queued}, {"running", farm.running}};
  }

  Core core_;
  BuildQueue queue_;
  std::multimap<AttemptId, caf::typed_response_promise<Done>> awaiting_;
};

}  // namespace

SchedulerActor spawn_scheduler(const Place& place, const Core& core, const Snapshot& snapshot) {
  return spawn<Scheduler>(place, "", core, snapshot);
}

}  // namespace drover
