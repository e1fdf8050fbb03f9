// The runner actor: the agent's side of one attempt. The keeper does the work; the runner starts it
// or finds it again, turns its progress into reports, and has the cache supply it.

#include <fmt/core.h>

#include "actors/agent/agent_actors.hpp"
#include "actors/agent/maven/mirror_setup.hpp"
#include "actors/agent/secrets.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/streams/stream_actors.hpp"
#include "config/rules.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr Duration retry_delay = 1s;

JavaStep expanded(JavaStep step, const Variables& variables) {
  for (std::string* text : {&step.main, &step.home}) {
    *text = expand_variables(*text, variables);
  }
  for (auto* list : {&step.options, &step.arguments}) {
    for (std::string& text : *list) {
      text = expand_variables(text, variables);
    }
  }
  return step;
}

class Runner : public Actor<RunnerActor> {
 public:
  static constexpr auto kind = "runner";

  Runner(Self self, const AgentContext* context, AgentSupervisor agent, Plan plan,
         std::string cancelled_by)
      : Actor(self),
        agent_(std::move(agent)),
        keepers_(context->keepers),
        plan_(std::move(plan)),
        folder_(context->home.build(id())),
        cancelled_by_(std::move(cancelled_by)) {
    result_of([this] { job_ = work_of(plan_); });  // Or it is lost.
    offload(
        node().syncs,
        [&keepers = keepers_, plan = plan_, by = cancelled_by_] {
          return keepers.start_or_find(plan, by);
        },
        [this](Result<KeeperHandle> keeper) { attach(std::move(keeper)); });
  }

  Behavior behavior() override {
    return handlers([this](const UseWriters& order) { use_writers(order.writers); },
                    [this](const UseCache& news) { use_cache(news.cache); },
                    [this](const UseCommits& news) {
                      plan_.assignment.commits = news.commits;
                      pass_commits_on();
                    },
                    [this](Ping) {
                      if (phase_ == Phase::running) {
                        offload(
                            node().io,
                            [&keepers = keepers_, id = id()] { keepers.renew_lease(id); },
                            [](const Result<Done>&) {});
                      }
                    },
                    [this](const Interrupt& order) {
                      cancelled_by_ = order.by;
                      pass_orders_on();
                    },
                    [this](Forget) {
                      is_forgotten_ = true;
                      stop_children();
                      pass_orders_on();
                    });
  }

 private:
  enum class Phase { starting, running, settling, ended };

  AttemptId id() const { return plan_.assignment.id; }

  void attach(Result<KeeperHandle> keeper) {
    if (!keeper) {
      end({.outcome = Outcome::fault(
               fmt::format("agent {} could not start it: {}", node().name, keeper.error().what())),
           .log_size = ByteOffset{}});
      return;
    }
    phase_ = Phase::running;
    child_ = keeper.value().child;
    plan_.workspace = keeper.value().workspace;
    if (!is_forgotten_) {
      start_shippers();
      supply();
      fetch_inputs();
      pass_commits_on();
    }
    watch_ = keepers_.watch(node().watcher, std::move(keeper.value().wake), id(),
                            on_turn(turn(), [this](const std::string& news) { wake(news); }));
    pass_orders_on();
    if (child_ == 0) {
      read_progress();
    }
  }

  void start_shippers() {
    for (const StreamKind stream : streams_of(job_)) {
      supervise([this, stream] {
        shippers_[stream] = spawn_shipper(below(), stream, plan_.assignment.name,
                                          folder_.spool_of(stream), plan_.spool_limit);
        send(shippers_[stream], ShipTo{writers_[stream]});
        return shippers_[stream];
      });
    }
  }

  void use_writers(const Writers& writers) {
    for (const StreamKind stream : stream_kinds) {
      if (std::exchange(writers_[stream], writers[stream]) != writers[stream]) {
        send(shippers_[stream], ShipTo{writers[stream]});
      }
    }
  }

  /// `news` is empty once the keeper has gone.
  void wake(const std::string& news) {
    const auto has = [&](char item) { return news.find(item) != std::string::npos; };
    if (news.empty() || has(wake_for_output)) {
      send(shippers_[StreamKind::log], SpoolGrew{});
    }
    if (news.empty() || has(wake_for_collection)) {
      send(shippers_[StreamKind::artifacts], SpoolGrew{});
      send(shippers_[StreamKind::report], SpoolGrew{});
    }
    if (news.empty()) {
      settle();
    } else if (has(wake_for_progress)) {
      read_progress();
    }
  }

  void read_progress() {
    offload(
        node().io, [&keepers = keepers_, id = id()] { return keepers.progress(id); },
        [this, reading = ++readings_](const Result<KeeperProgress>& progress) {
          if (phase_ == Phase::running && reading == readings_) {
            progress_ = progress.value();
            advance();
          }
        });
  }

  void settle() {
    phase_ = Phase::settling;
    offload(
        node().syncs,  // It may wait for podman.
        [&keepers = keepers_, plan = plan_, child = std::exchange(child_, 0)] {
          return keepers.settle(plan, child);
        },
        [this](const Result<KeeperProgress>& progress) { end(progress.value()); });
  }

  void end(const KeeperProgress& progress) {
    phase_ = Phase::ended;
    progress_ = progress;
    watch_.reset();
    advance();
    pass_orders_on();
  }

  void use_cache(const ClassCacheActor& cache) {
    cache_ = cache;
    prepared_.reset();
    awaits_cache_ = false;
    if (const auto class_paths = job_.class_paths();
        !class_paths.empty() || needs_supplies() || plan_.assignment.is_handed_on) {
      send(cache_, HoldBlobs{id(), class_paths, plan_.assignment.tools});
    }
    supply();
    fetch_inputs();
    advance();
  }

  bool needs_supplies() const { return !job_.tools.empty() || !job_.mirrors.empty(); }

  /// The keeper has the real secrets, and puts them in place of the stand-ins.
  Environment environment(const Variables& of_step = {}) {
    plan_.assignment.secrets = stand_ins_for(job_.secrets);
    const auto result = progress_.outcome ? std::optional(progress_.outcome->result) : std::nullopt;
    return step_environment(inherited_environment(), plan_, job_, progress_.steps, result, of_step);
  }

  void supply() {
    if (phase_ != Phase::running || !needs_supplies()) {
      return;
    }
    const auto variables = result_of([&] { return environment(); });  // Or the first step says why.
    ask(cache_,
        SupplyAttempt{id(), job_.name, folder_.supplies().path().string(), plan_.assignment.tools,
                      !job_.mirrors.empty(), local_repository_of(plan_.workspace).string(),
                      variables ? variables.value() : Variables(), job_.is_confined()},
        [this](const Result<ToolsReady>& ready) {
          if (phase_ == Phase::running && !job_.tools.empty()) {
            insist([folder = folder_, ready] { answer_for_tools(folder, ready); });
          }
        });
  }

  void fetch_inputs() {
    if (phase_ == Phase::running && !plan_.assignment.inputs.empty()) {
      ask(cache_, AwaitInputs{id(), plan_.assignment.inputs},
          [this](const Result<InputsReady>& ready) {
            report_.fetched.bytes += ready ? ready.value().fetched_bytes : 0;
            if (phase_ == Phase::running) {
              insist([folder = folder_, ready] { answer_for_inputs(folder, ready); });
            }
          });
    }
  }

  /// One at a time, so that an older list never replaces a newer.
  void pass_commits_on() {
    const Variables& commits = plan_.assignment.commits;
    if (phase_ != Phase::running || commits.empty() || std::exchange(is_passing_commits_, true)) {
      return;
    }
    offload(
        node().io, [folder = folder_, commits] { announce_commits(folder, commits); },
        [this, passed = commits](const Result<Done>& done) {
          is_passing_commits_ = false;
          if (!done || passed != plan_.assignment.commits) {
            after(done ? Duration() : retry_delay, [this] { pass_commits_on(); });
          }
        });
  }

  /// Does whatever the keeper's progress calls for next.
  void advance() {
    if (awaits_cache_) {
      return;
    }
    while (report_.steps.size() < progress_.steps.size()) {
      const StepRecord& step = progress_.steps[report_.steps.size()];
      if (step.is_java) {
        return ask_cache<Traffic>(FinishJava{id(), folder_.step(step.index).string()},
                                  [this, step = step](const Traffic& traffic) {
                                    report_.steps.emplace_back(step).classes = traffic;
                                  });
      }
      report_.steps.push_back(step);
    }
    if (phase_ == Phase::ended && needs_supplies() && !has_ended_supply_) {
      return ask_cache<Traffic>(EndSupply{id()}, [this](const Traffic& traffic) {
        has_ended_supply_ = true;
        report_.fetched = {traffic.round_trips, report_.fetched.bytes + traffic.bytes};
      });
    }
    if (phase_ == Phase::ended && plan_.assignment.is_handed_on && !has_kept_archive_ &&
        progress_.artifacts_size != ByteOffset{}) {
      return ask_cache<Done>(AdoptBlob{folder_.archive().string()},
                             [this](Done) { has_kept_archive_ = true; });
    }
    report_.commits = progress_.commits;
    if (phase_ == Phase::ended) {
      send(cache_, ReleaseBlobs{id()});
      report_.ended = true;
      report_.outcome = *progress_.outcome;
      report_.sizes = progress_.sizes();
      report_.outputs = progress_.outputs;
    } else if (progress_.current && progress_.current != prepared_) {
      prepare_java(*progress_.current);
    }
    if (report_ != reported_) {
      send(agent_, reported_ = report_);
    }
  }

  void prepare_java(std::uint32_t index) {
    const auto* java = std::get_if<JavaStep>(&job_.step(index).action);
    if (java == nullptr || !cache_) {
      return;
    }
    prepared_ = index;
    const auto answer = [this, index](const Result<JavaLaunch>& launch) {
      insist([folder = folder_, index, launch] { answer_java_step(folder, index, launch); });
    };
    const auto request = result_of([&] {
      const Environment variables = environment(job_.step(index).environment);
      JavaStep step = expanded(*java, expansions(plan_, variables));
      // What outlives the keeper can't be made to wait for a jar.
      step.stream = step.stream && !job_.leave_running;
      return PrepareJava{id(), folder_.step(index).string(), step, variables, job_.is_confined()};
    });
    if (request) {
      ask(cache_, request.value(), answer);
    } else {
      answer(request.error());
    }
  }

  /// Nothing advances until the cache has answered.
  template <class Answer, class Request>
  void ask_cache(Request request, const std::function<void(const Answer&)>& note) {
    awaits_cache_ = true;
    ask(cache_, std::move(request), [this, note, cache = cache_](const Answer& answer) {
      if (cache == cache_) {
        note(answer);
        awaits_cache_ = false;
        advance();
      }
    });
  }

  void pass_orders_on() {
    if (phase_ == Phase::running && is_forgotten_) {
      insist([&keepers = keepers_, id = id()] { keepers.dismiss(id); });
    } else if (phase_ == Phase::running && !cancelled_by_.empty()) {
      insist([&keepers = keepers_, id = id(), by = cancelled_by_] { keepers.cancel(id, by); });
    } else if (phase_ == Phase::ended && is_forgotten_ && !std::exchange(is_removing_, true)) {
      send(cache_, ReleaseBlobs{id()});
      offload(
          node().syncs, [&keepers = keepers_, id = id()] { keepers.remove(id); },
          [this](const Result<Done>& removed) {
            removed.value();
            quit();
          });
    }
  }

  /// Repeats a message to the keeper until the disk takes it.
  void insist(const std::function<void()>& tell) {
    offload(node().io, tell, [this, tell](const Result<Done>& told) {
      if (!told && phase_ == Phase::running) {
        report_warning("build {}: {}", plan_.assignment.name.text(), told.error().what());
        after(retry_delay, [this, tell] { insist(tell); });
      }
    });
  }

  std::string doing() const override {
    if (phase_ == Phase::starting) {
      return "starting its keeper";
    }
    if (is_forgotten_) {
      return "cleaning up";
    }
    if (phase_ != Phase::running) {
      return "waiting for the master to take its log and result";
    }
    return progress_.current ? fmt::format("running step {}", *progress_.current + 1) : "running";
  }

  nlohmann::json state() const override {
    return {{"job", plan_.assignment.name.job},      {"number", plan_.assignment.name.number},
            {"stage", plan_.assignment.name.stage},  {"executor", plan_.executor},
            {"workspace", plan_.workspace.string()}, {"steps_done", progress_.steps.size()},
            {"cancelled_by", cancelled_by_}};
  }

  AgentSupervisor agent_;
  Keepers& keepers_;
  Plan plan_;
  BuildFolder folder_;
  Job job_;
  Phase phase_ = Phase::starting;
  pid_t child_ = 0;
  PipeWatcher::Watch watch_;
  KeeperProgress progress_;
  std::uint64_t readings_ = 0;
  Report report_{id()};
  Report reported_{id()};
  PerStream<LogShipperActor> shippers_;
  Writers writers_;
  ClassCacheActor cache_;
  std::optional<std::uint32_t> prepared_;
  bool awaits_cache_ = false;
  bool has_ended_supply_ = false;
  bool has_kept_archive_ = false;
  bool is_passing_commits_ = false;
  std::string cancelled_by_;
  bool is_forgotten_ = false;
  bool is_removing_ = false;
};

}  // namespace

RunnerActor spawn_runner(const Place& place, const AgentContext& context,
                         const AgentSupervisor& agent, const Plan& plan,
                         const std::string& cancelled_by) {
  return spawn<Runner>(place, plan.assignment.name.text(), &context, agent, plan, cancelled_by);
}

}  // namespace drover
