// The agent actor: it keeps a connection to the master, says on each one what it holds, and
// supervises a runner for each build. Builds go on whether or not there is a connection.

#include <random>

#include "actors/admin/inspector.hpp"
#include "actors/agent/agent_actors.hpp"
#include "actors/agent/cache/cache_actor.hpp"
#include "actors/agent/sweeper.hpp"
#include "actors/agent/workspaces.hpp"
#include "actors/platform/diagnostics.hpp"
#include "config/units.hpp"
#include "messages/version.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr Duration shortest_backoff = 100ms;
constexpr Duration longest_backoff = 4s;
constexpr Duration renewal_interval = 24h;
/// No check can tell that a workspace could be prepared now, so after this the next build tries.
constexpr Duration rest_after_fault = 5min;

class Agent : public Actor<AgentSupervisor> {
 public:
  static constexpr auto kind = "agent";

  Agent(Self self, const AgentContext* context) : Actor(self), context_(*context) {
    supervise([this] { return inspector_ = spawn_inspector(below()); });
    supervise([this] { return start_cache(); });
    offload(
        node().syncs,
        [context] {
          return std::pair(context->home.holdings(),
                           context->home.disk_trouble(context->settings.min_free_disk));
        },
        [this](const auto& found) { take_up(found.value().first, found.value().second); });
  }

  Behavior behavior() override {
    return handlers(
        [this](const Welcome& welcome) { send(cache_, FetchFrom{prefetch_ = welcome.prefetch}); },
        [this](const Assign& order) { assign(order); },
        [this](Forget order) { forget(order.build); },
        [this](Ping ping) {
          send(session_, Pong{ping.number, trouble_});
        },
        [this](Survey survey) {
          ask(inspector_, Inspect{}, [this, survey](Inspection& found) {
            send(session_, SurveyAnswer{survey.number, std::move(found.actors)});
          });
        },
        [this](const Dismiss& order) { leave_farm(order.why); },
        [this](const Report& report) { forward(report); });
  }

 private:
  struct HeldBuild {
    Plan plan;
    RunnerActor runner;
    LogWriterActor writer;
    LogWriterActor artifact_writer;
    std::string cancelled_by;
    std::optional<Report> report;
    bool is_forgotten = false;

    bool is_running() const { return !report || !report->ended; }
  };

  void take_up(const Holdings& holdings, const std::string& trouble) {
    ledger_ = holdings.ledger;
    trouble_ = trouble;
    for (const Plan& plan : holdings.builds) {
      hold({plan});
    }
    connect();
    check_disk();
    every(heartbeat_interval, [this] { check_link(); });
    every(renewal_interval, [this] { renew_certificate(); });
  }

  ClassCacheActor start_cache() {
    cache_ = spawn_class_cache(below(), context_.home.cache(), context_.settings.cache_limit);
    send(cache_, FetchFrom{prefetch_});
    for (const auto& [id, build] : builds_) {
      send(build.runner, UseCache{cache_});
    }
    return cache_;
  }

  // The connection.

  void connect() {
    offload(node().syncs, context_.dial, [this](Result<Connection> dialled) {
      if (dialled) {
        greet(dialled.value());
      } else if (dialled.error().kind() == Error::Kind::forbidden) {
        leave_farm(dialled.error().what());
      } else if (dialled.error().kind() == Error::Kind::conflict) {
        context_.ended(dialled.error());
      } else {
        reconnect(dialled.error().what());
      }
    });
  }

  void reconnect(const std::string& why) {
    if (std::exchange(complaint_, why) != why) {
      report_warning("{}; trying again", why);
    }
    // The jitter spreads out a farm whose agents all lost the master at the same moment.
    std::uniform_int_distribution<Duration::rep> jitter(backoff_.count() / 2, backoff_.count());
    after(Duration(jitter(random_)), [this] { connect(); });
    backoff_ = std::min(2 * backoff_, longest_backoff);
  }

  void greet(const Connection& connection) {
    link_ = connection.link;
    session_ = caf::actor_cast<SessionPort>(connection.session);
    connected_at_ = now();
    complaint_.clear();
    link_->on_close([this, number = ++connections_, home = mailbox()] {
      home.post([this, number] {
        if (number == connections_) {
          disconnect("the connection to the master closed");
        }
      });
    });
    const AgentSettings& settings = context_.settings;
    Hello hello{std::string(program_version()),
                settings.labels,
                settings.executors,
                settings.once,
                trouble_,
                ledger_};
    for (const auto& entry : builds_) {
      hello.builds.push_back(entry.first);
    }
    send(session_, hello);
    report_info("agent {} is connected to {}", node().name, context_.master());
    if (connections_ == 1) {
      renew_certificate();
    }
  }

  void renew_certificate() {
    if (!link_ || context_.settings.once) {
      return;
    }
    offload(node().syncs, context_.renew_certificate, [](const Result<Done>& done) {
      if (!done) {
        report_warning("cannot renew this agent's certificate today: {}", done.error().what());
      }
    });
  }

  void check_link() {
    if (link_ && link_->silence() > silence_limit) {
      disconnect(
          fmt::format("nothing has come from the master for {}", describe_duration(silence_limit)));
    }
  }

  void disconnect(const std::string& why) {
    if (!link_) {
      return;
    }
    std::exchange(link_, nullptr)->close();
    session_ = nullptr;
    send(cache_, FetchFrom{prefetch_ = nullptr});
    for (auto& [id, build] : builds_) {
      send(build.runner, ShipTo{build.writer = nullptr});
      send(build.runner, ShipArtifactsTo{build.artifact_writer = nullptr});
    }
    if (now() - connected_at_ > 1s) {
      backoff_ = shortest_backoff;
    }
    if (!dismissal_) {
      reconnect(why);
    }
  }

  /// Ends the builds first, since nobody else will. `why` is empty if the agent's work is done.
  void leave_farm(const std::string& why) {
    dismissal_ = dismissal_.value_or(why);
    for (const auto& entry : builds_) {
      forget(entry.first);
    }
    end_if_idle();
  }

  void end_if_idle() {
    if (!dismissal_ || !builds_.empty()) {
      return;
    }
    offload(
        node().io,
        [&context = context_] {
          if (context.settings.once) {
            context.home.forget_identity();
          }
        },
        [this](const Result<Done>& done) {
          context_.ended(dismissal_->empty() ? done : Error(Error::Kind::forbidden, *dismissal_));
        });
  }

  // Builds.

  void assign(const Assign& order) {
    if (!session_ || dismissal_) {
      return;
    }
    const auto held = builds_.find(order.assignment.id);
    if (held == builds_.end()) {
      hold({.plan = plan_for(order.assignment),
            .writer = order.writer,
            .artifact_writer = order.artifact_writer,
            .cancelled_by = order.cancelled_by});
      return;
    }
    HeldBuild& build = held->second;
    if (std::exchange(build.writer, order.writer) != order.writer) {
      send(build.runner, ShipTo{build.writer});
    }
    if (std::exchange(build.artifact_writer, order.artifact_writer) != order.artifact_writer) {
      send(build.runner, ShipArtifactsTo{build.artifact_writer});
    }
    if (!order.cancelled_by.empty()) {
      send(build.runner, Interrupt{build.cancelled_by = order.cancelled_by});
    }
    if (build.report) {
      send(session_, *build.report);
    }
  }

  Plan plan_for(const Assignment& assignment) const {
    std::set<std::uint32_t> executors;
    for (const auto& [id, build] : builds_) {
      if (build.is_running()) {
        executors.insert(build.plan.executor);
      }
    }
    std::uint32_t executor = 0;
    while (executors.contains(executor)) {
      ++executor;
    }
    return {assignment,
            node().name,
            context_.settings.labels,
            executor,
            sweeper_.workspace_for(assignment.name.job, used_workspaces()),
            context_.settings.spool_limit,
            context_.open_file_limit,
            context_.home.cache()};
  }

  void hold(HeldBuild held) {
    const BuildId id = held.plan.assignment.id;
    builds_.emplace(id, std::move(held));
    supervise([this, id] { return start_runner(builds_.at(id)); },
              [this, id](bool crashed) {
                if (!crashed) {
                  builds_.erase(id);
                  end_if_idle();
                }
              });
  }

  RunnerActor start_runner(HeldBuild& build) {
    if (build.is_forgotten && build.runner) {
      // It crashed while cleaning up, perhaps after removing the start record. With no definition
      // left in the plan, the build can't be started again.
      build.plan.assignment.definition.clear();
    }
    build.runner = spawn_runner(below(), context_, handle(), build.plan, build.cancelled_by);
    send(build.runner, UseCache{cache_});
    send(build.runner, ShipTo{build.writer});
    send(build.runner, ShipArtifactsTo{build.artifact_writer});
    if (build.is_forgotten) {
      send(build.runner, Forget{build.plan.assignment.id});
    }
    return build.runner;
  }

  void forward(const Report& report) {
    if (report.ended && report.log_size == ByteOffset{} &&
        report.outcome.result == BuildResult::failure) {
      // No keeper could start. Say so first, or the whole queue would come here and fail.
      set_trouble(report.outcome.why);
    } else if (report.ended && report.outcome.why.starts_with(workspace_fault) &&
               !is_repeat(report)) {
      set_trouble(report.outcome.why);
      troubled_until_ = now() + rest_after_fault;
    }
    if (const auto build = builds_.find(report.build); build != builds_.end()) {
      build->second.report = report;
      send(session_, report);
    }
  }

  bool is_repeat(const Report& report) const {
    return builds_.contains(report.build) && !builds_.at(report.build).is_running();
  }

  void forget(BuildId id) {
    if (const auto build = builds_.find(id); build != builds_.end()) {
      build->second.is_forgotten = true;
      send(build->second.runner, Forget{id});
    }
  }

  // The disk.

  std::set<fs::path> used_workspaces() const {
    std::set<fs::path> used;
    for (const auto& [id, build] : builds_) {
      if (build.is_running()) {
        used.insert(first_choice_of(build.plan.workspace));
      }
    }
    return used;
  }

  /// Each check waits for the last, so a disk that hangs ties up only one thread.
  void check_disk() {
    offload(node().io, sweeper_.next_look(now()), [this](const Result<Sweeper::Findings>& found) {
      after(heartbeat_interval, [this] { check_disk(); });
      set_aside_ = found.value().set_aside;
      if (!found.value().trouble.empty()) {
        troubled_until_ = {};  // This explains any fault, and its end will be seen.
        send(cache_, EvictBlobs{});
      }
      if (now() >= troubled_until_) {
        set_trouble(found.value().trouble);
      }
      if (const auto workspace = sweeper_.choose(found.value(), used_workspaces(), now())) {
        offload(
            node().syncs, [workspace] { remove_workspace(*workspace); },
            [this](const Result<Done>& outcome) { sweeper_.removal_ended(outcome); });
      }
    });
  }

  void set_trouble(const std::string& trouble) {
    if (std::exchange(trouble_, trouble) != trouble) {
      report_warning("{}",
                     trouble.empty() ? "taking builds again" : "taking no builds: " + trouble);
      send(session_, Pong{0, trouble_});
    }
  }

  std::string doing() const override {
    return dismissal_ ? "leaving the farm"
           : link_    ? fmt::format("connected, with {} build{}", builds_.size(),
                                 builds_.size() == 1 ? "" : "s")
                      : "connecting";
  }

  nlohmann::json state() const override {
    return {{"master", context_.master()},
            {"home", context_.home.path().string()},
            {"version", program_version()},
            {"labels", context_.settings.labels},
            {"executors", context_.settings.executors},
            {"builds", builds_.size()},
            {"connections", connections_},
            {"set_aside", set_aside_.size()},
            {"first_set_aside", set_aside_.empty() ? "" : set_aside_.front().string()},
            {"trouble", trouble_}};
  }

  const AgentContext& context_;
  InspectorActor inspector_;
  ClassCacheActor cache_;
  std::string ledger_;
  std::string trouble_;
  Time troubled_until_;
  std::vector<fs::path> set_aside_;
  std::map<BuildId, HeldBuild> builds_;
  Sweeper sweeper_{context_.home, context_.settings};
  std::shared_ptr<Link> link_;
  SessionPort session_;
  PrefetchActor prefetch_;
  std::uint64_t connections_ = 0;
  Time connected_at_;
  Duration backoff_ = shortest_backoff;
  std::minstd_rand random_{std::random_device{}()};
  std::string complaint_;  ///< The last one, which is not repeated.
  std::optional<std::string> dismissal_;
};

}  // namespace

AgentSupervisor spawn_agent(const Place& place, const AgentContext& context) {
  return spawn<Agent>(place, "", &context);
}

}  // namespace drover
