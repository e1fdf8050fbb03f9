// The scheduler actor. Every change that bears on what starts next passes through it: first into
// the store, then into the BuildQueue, so both see changes in the same order.

#include <fmt/core.h>

#include "actors/master/build_queue.hpp"
#include "actors/master/master_actors.hpp"
#include "actors/master/state/agent_table.hpp"
#include "actors/master/state/build_table.hpp"
#include "actors/master/state/job_table.hpp"
#include "actors/master/state/life_cycle.hpp"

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
    return handlers(
        [this](Submission& submission) { return submit(std::move(submission)); },
        [this](const CancelBuild& request) { return cancel(request); },
        [this](const PutJob& request) {
          return change_job(request.job.name, [request](Sql& sql) { put_job(sql, request.job); });
        },
        [this](const EnableJob& request) {
          return change_job(request.job,
                            [request](Sql& sql) { enable_job(sql, request.job, request.enabled); });
        },
        [this](const RemoveJob& request) {
          return change([request](Sql& sql) { remove_job(sql, request.job); },
                        [this, request] { queue_.remove_job(request.job); });
        },
        [this](PauseQueue request) {
          return change([request](Sql& sql) { pause_queue(sql, request.paused); },
                        [this, request] { queue_.pause(request.paused); });
        },
        [this](const DrainAgent& request) {
          return change([request](Sql& sql) { drain_agent(sql, request.agent, request.draining); },
                        [this, request] { queue_.drain(request.agent, request.draining); });
        },
        [this](const AgentAdmitted& news) { queue_.admit(news.agent, now()); },
        [this](const AgentRemoved& news) { queue_.remove_agent(news.agent); },
        [this](const Presence& presence) {
          queue_.update(presence, now());
          dispatch();
        },
        [this](const QueuedBuild& build) {
          queue_.add(build);
          dispatch();
        },
        [this](ExecutorFreed news) {
          queue_.vacate(news.build, news.has_run);
          dispatch();
        },
        [this](GetAgents) { return AgentList{queue_.agents(now())}; },
        [this](GetFarmStatus) { return queue_.status(); },
        [this](const Explain& request) { return explain(request); },
        [this](AwaitStart request) { return await_start(request.build); });
  }

 private:
  using Answer = caf::typed_response_promise<Result<Done>>;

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
    for (const QueuedBuild& build : snapshot.queued) {
      queue_.add(build);
    }
  }

  caf::typed_response_promise<Result<BuildRecord>> submit(Submission submission) {
    auto answer = promise<Result<BuildRecord>>();
    if (queue_.status().queued >= queue_limit) {
      answer.deliver(Result<BuildRecord>(Error(
          Error::Kind::conflict,
          fmt::format("the queue is at its limit of {} builds; try again later", queue_limit))));
      return answer;
    }
    commit(
        core_.store,
        [submission = std::move(submission), policy = core_.context->settings.log_policy](
            Sql& sql) { return accept_build(sql, submission, policy); },
        [this, answer](const Result<Acceptance>& accepted) mutable {
          if (!accepted) {
            answer.deliver(Result<BuildRecord>(accepted.error()));
            return;
          }
          const auto& [build, rules, is_new] = accepted.value();
          if (is_new) {
            queue_.put_job(rules);
            queue_.add({build.id, build.name, build.labels});
            dispatch();
          }
          answer.deliver(Result<BuildRecord>(build));
        });
    return answer;
  }

  Answer cancel(const CancelBuild& request) {
    const auto build = std::make_shared<BuildRecord>();
    return change([=](Sql& sql) { *build = cancel_build(sql, request.build, request.by); },
                  [this, build] {
                    queue_.withdraw(build->id);
                    announce_start(build->id);
                    // A build actor that starts later than this reads the mark from the store.
                    const std::string id = actor_id(node().name, "build", build->name.text());
                    send(node().directory.find<BuildActor>(id),
                         CancelBuild{build->name, build->cancelled_by});
                  });
  }

  Answer change_job(const std::string& job, const std::function<void(Sql&)>& in_store) {
    const auto rules = std::make_shared<JobRules>();
    return change(
        [=](Sql& sql) {
          in_store(sql);
          *rules = rules_of(get_job(sql, job));
        },
        [this, rules] { queue_.put_job(*rules); });
  }

  Answer change(std::function<void(Sql&)> in_store, const std::function<void()>& in_queue) {
    auto answer = promise<Result<Done>>();
    commit(core_.store, std::move(in_store),
           [this, in_queue, answer](const Result<Done>& done) mutable {
             if (done) {
               in_queue();
               dispatch();
             }
             answer.deliver(done);
           });
    return answer;
  }

  void dispatch() {
    while (const auto placement = queue_.next()) {
      ask(core_.master, *placement, [this, id = placement->id](Done) { announce_start(id); });
    }
  }

  Explanations explain(const Explain& request) const {
    Explanations explanations;
    for (const BuildId build : request.builds) {
      explanations.reasons.push_back(queue_.explain(build));
    }
    return explanations;
  }

  caf::typed_response_promise<Done> await_start(BuildId build) {
    auto answer = promise<Done>();
    awaiting_.emplace(build, answer);
    if (!queue_.is_queued(build)) {
      // Its actor is about to start or has just ended. The pause keeps the asker from spinning.
      after(2ms, [this, build] { announce_start(build); });
    }
    return answer;
  }

  void announce_start(BuildId build) {
    while (auto waiter = awaiting_.extract(build)) {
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
  std::multimap<BuildId, caf::typed_response_promise<Done>> awaiting_;
};

}  // namespace

SchedulerActor spawn_scheduler(const Place& place, const Core& core, const Snapshot& snapshot) {
  return spawn<Scheduler>(place, "", core, snapshot);
}

}  // namespace drover
