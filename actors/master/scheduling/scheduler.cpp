// The scheduler actor owns the queue and the executors. It commits each change that users make to
// them, and then applies it to the BuildQueue. Members and attempts tell it of their own changes.

#include <fmt/core.h>

#include "actors/master/master_actors.hpp"
#include "actors/master/scheduling/build_queue.hpp"
#include "actors/master/scheduling/forecast.hpp"
#include "actors/platform/meters.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t queue_limit = 100'000;
/// A burst of changes gets one forecast.
constexpr Duration forecast_delay = 10ms;

class Scheduler : public StoreClient<SchedulerActor> {
 public:
  static constexpr auto kind = "scheduler";

  Scheduler(Self self, Core core, const Snapshot& snapshot)
      : StoreClient(self), core_(std::move(core)) {
    restore(snapshot);
    every(1s, [this] {
      for (const auto& [build, attempt, why] :
           queue_.stranded(now(), core_.context->settings.grace)) {
        send(find_actor<BuildActor>("build", build.text()), Abandon{attempt, why});
      }
      look_ahead();
    });
  }

  Behavior behavior() override {
    return handlers(
        [this](Submission& submission) {
          return accept<store::AcceptBuild>(std::move(submission));
        },
        [this](Rerun& request) { return accept<store::AcceptRerun>(std::move(request)); },
        [this](Findings& findings) { return take(std::move(findings)); },
        [this](const AnswerStages& request) { return answer(request); },
        [this](const CancelBuild& request) { return cancel(request); },
        [this](const CancelBuilds& request) { return cancel(request); },
        [this](const PutJob& request) {
          return change(store::PutJob{request.job, request.by, request.authors},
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
          return change(store::DrainAgent{request.agent, request.draining},
                        [this, request](Done) { queue_.drain(request.agent, request.draining); });
        },
        [this](const ReserveAgent& request) {
          return change(store::ReserveAgent{request.agent, request.teams},
                        [this, request](Done) { queue_.reserve(request.agent, request.teams); });
        },
        [this](const AgentAdmitted& news) { queue_.admit(news.agent, now()); },
        [this](const AgentRemoved& news) { queue_.remove_agent(news.agent); },
        [this](const Presence& presence) {
          queue_.update(presence, now());
          dispatch();
        },
        [this](const Enqueue& order) { enqueue(order); },
        [this](ExecutorFreed news) {
          queue_.vacate(news.attempt, news.has_run, now());
          last_move_ = now();
          dispatch();
        },
        [this](BuildEnded news) {
          queue_.end_build(news.build);
          dispatch();
        },
        [this](GetAgents) { return AgentList{queue_.agents(now())}; },
        [this](const PoolOffer& offer) { return queue_.appraise(offer, now()); },
        [this](GetFarmStatus) { return farm_status(); },
        [this](const Explain& request) { return explain(request); });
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
    for (const OpenBuild& build : snapshot.builds) {
      queue_.restore(build);
    }
    for (const Placement& placement : snapshot.running) {
      queue_.occupy(placement, now());
    }
  }

  template <class Change>
  caf::typed_response_promise<Result<BuildRecord>> accept(auto request) {
    auto answer = promise<Result<BuildRecord>>();
    const FarmStatus farm = queue_.status();
    const std::string refusal =
        std::max(farm.queued, farm.queued_attempts) < queue_limit
            ? ""
            : fmt::format("the queue is at its limit of {} builds; try again later", queue_limit);
    commit(core_.store, Change{std::move(request), core_.context->settings.log_policy, refusal},
           [this, answer](Result<Acceptance> accepted) mutable {
             if (accepted && accepted.value().queued) {
               queue_.put_job(accepted.value().rules);
               enqueue(*accepted.value().queued);
             }
             answer.deliver(accepted ? Result<BuildRecord>(std::move(accepted.value().build))
                                     : accepted.error());
           });
    return answer;
  }

  caf::typed_response_promise<Result<QueuedBuilds>> take(Findings findings) {
    auto answer = promise<Result<QueuedBuilds>>();
    commit(core_.store,
           store::TakeFindings{std::move(findings), core_.context->settings.log_policy},
           [this, answer](const Result<QueueChanges>& changes) mutable {
             answer.deliver(changes ? Result(apply(changes.value())) : changes.error());
           });
    return answer;
  }

  QueuedBuilds apply(const QueueChanges& changes) {
    std::ranges::for_each(changes.cancelled, std::bind_front(&Scheduler::note_cancelled, this));
    QueuedBuilds queued;
    for (const Enqueue& build : changes.queued) {
      enqueue(build);
      queued.numbers.push_back(build.build.name.number);
    }
    return queued;
  }

  void enqueue(const Enqueue& order) {
    last_move_ = queue_.status().queued_attempts == 0 ? now() : last_move_;
    for (const Placement& placement : queue_.add(order)) {
      send(core_.master, placement);
    }
    if (order.attempts.empty()) {  // No placement will wake it.
      wake({order.build.id, order.build.name});
    }
    dispatch();
  }

  void wake(const BuildKey& build) {
    ask(core_.master, build, [](const AwakeBuild&) {});
  }

  // A build's actor that starts after the next two commits reads what they did from the store.

  caf::typed_response_promise<Result<Done>> cancel(const CancelBuild& request) {
    return change(store::CancelBuild{request.build, request.by},
                  std::bind_front(&Scheduler::note_cancelled, this));
  }

  caf::typed_response_promise<Result<std::size_t>> cancel(const CancelBuilds& request) {
    auto answer = promise<Result<std::size_t>>();
    commit(core_.store, store::CancelBuilds{request.job, request.by},
           [this, answer](const Result<std::vector<BuildRecord>>& builds) mutable {
             if (builds) {
               std::ranges::for_each(builds.value(),
                                     std::bind_front(&Scheduler::note_cancelled, this));
             }
             answer.deliver(builds ? Result(builds.value().size()) : builds.error());
           });
    return answer;
  }

  void note_cancelled(const BuildRecord& build) {
    if (build.outcome) {
      queue_.end_build(build.id);
    }
    send(find_actor<BuildActor>("build", build.name.text()),
         CancelBuild{build.name, build.cancelled_by});
    if (build.state == BuildState::queued) {  // It is reserved, and only its actor can end it.
      wake({build.id, build.name});
    }
  }

  caf::typed_response_promise<Result<Done>> answer(const AnswerStages& request) {
    return change(store::AnswerStages{request.build, request.approvals},
                  [this, request](const BuildName& name) {
                    ask(core_.master, BuildKey{request.build, name},
                        [this, request](const AwakeBuild& build) { send(build.actor, request); });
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
    while (const auto placement = queue_.next(now())) {
      last_move_ = now();
      send(core_.master, *placement);
    }
    look_ahead();
  }

  /// One forecast and its commit at a time, and only while the disk makes that worth it.
  void look_ahead() {
    const bool is_wanted = queue_.status().queued_attempts > 0 && core_.context->is_disk_slow();
    if ((!is_wanted && queue_.reservations().size() == 0) || std::exchange(is_reserving_, true)) {
      return;
    }
    after(forecast_delay, [this, is_wanted] {
      const auto commit_time =
          std::chrono::duration_cast<Duration>(meters().commits.read().recent_longest);
      auto change = queue_.reservations().change_to(
          is_wanted ? forecast_starts(queue_, now(), commit_time) : std::vector<Placement>());
      is_reserving_ = change.has_value();
      if (change) {
        insist(core_.store, store::Reserve{std::move(change->made), std::move(change->dropped)},
               [this](Done) {
                 queue_.reservations().note_committed();
                 is_reserving_ = false;
                 look_ahead();
               });
      }
    });
  }

  Explanations explain(const Explain& request) const {
    Explanations explanations;
    for (const AttemptId attempt : request.attempts) {
      explanations.reasons.push_back(queue_.explain(attempt));
    }
    return explanations;
  }

  FarmStatus farm_status() const {
    FarmStatus farm = queue_.status();
    farm.still_for = farm.queued_attempts > 0
                         ? std::chrono::duration_cast<Duration>(now() - last_move_)
                         : Duration();
    return farm;
  }

  std::string doing() const override {
    const FarmStatus farm = queue_.status();
    return fmt::format("{}{} queued, {} running", farm.queue_paused ? "paused; " : "", farm.queued,
                       farm.running);
  }

  nlohmann::json state() const override {
    const FarmStatus farm = queue_.status();
    return {{"paused", farm.queue_paused},
            {"queued", farm.queued},
            {"running", farm.running},
            {"reserved", queue_.reservations().size()}};
  }

  Core core_;
  BuildQueue queue_;
  Time last_move_ = now();
  bool is_reserving_ = false;
};

}  // namespace

SchedulerActor spawn_scheduler(const Place& place, const Core& core, const Snapshot& snapshot) {
  return spawn<Scheduler>(place, "", core, snapshot);
}

}  // namespace drover
