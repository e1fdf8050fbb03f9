// The agent actor supervises the uplink, the cache and a runner for each attempt, and gives each
// what it needs to start again. Attempts go on whether or not there is a connection.

#include <fmt/core.h>

#include "actors/admin/inspector.hpp"
#include "actors/agent/agent_actors.hpp"
#include "actors/agent/cache/cache_actor.hpp"
#include "actors/agent/readiness.hpp"
#include "actors/agent/shared_workspace.hpp"
#include "actors/agent/sweeper.hpp"
#include "actors/platform/diagnostics.hpp"
#include "config/wording.hpp"
#include "messages/version.hpp"

namespace drover {
namespace {

class Agent : public Actor<AgentSupervisor> {
 public:
  static constexpr auto kind = "agent";

  Agent(Self self, const AgentContext* context) : Actor(self), context_(*context) {
    supervise([this] { return spawn_inspector(below()); });
    supervise([this] { return start_cache(); });
    offload(
        node().syncs,
        [context] {
          return std::tuple(context->keepers.holdings(),
                            context->home.disk_trouble(context->settings.min_free_disk),
                            context->shortcomings());
        },
        [this](const auto& found) {
          std::apply(std::bind_front(&Agent::take_up, this), found.value());
        });
  }

  Behavior behavior() override {
    return handlers(
        [this](Connected) { return hello(); }, [this](Disconnected) { go_offline(); },
        [this](const Welcome& welcome) { send(cache_, FetchFrom{prefetch_ = welcome.prefetch}); },
        [this](const Assign& order) { assign(order); },
        [this](Forget order) { forget(order.attempt); },
        [this](const FreeWorkspace& order) { free_workspace(order); },
        [this](const WipeWorkspaces& order) { wipe(order.job); },
        [this](Ping ping) { renew_leases(ping); },
        [this](const Dismiss& order) { leave_farm(order.why); },
        [this](const Report& report) { forward(report); });
  }

 private:
  struct Held {
    Plan plan;
    Writers writers;
    std::string cancelled_by;
    RunnerActor runner;
    std::optional<Report> report;
    bool is_forgotten = false;

    bool is_running() const { return !report || !report->ended; }
  };

  void take_up(const Holdings& holdings, const std::string& trouble,
               const Shortcomings& shortcomings) {
    ledger_ = holdings.ledger;
    shortcomings_ = shortcomings;
    if (!shortcomings.sandbox.empty() && context_.settings.sandbox == SandboxPolicy::always) {
      readiness_.give_up("it must make sandboxes, and can't: " + shortcomings.sandbox);
    }
    readiness_.note_disk(trouble, now());
    for (const Plan& plan : holdings.attempts) {
      hold({plan});
    }
    supervise([this] { return uplink_ = spawn_uplink(below(), context_, handle()); },
              [this](bool) { go_offline(); });
    check_disk();
  }

  ClassCacheActor start_cache() {
    cache_ = spawn_class_cache(below(), context_.home.cache(), context_.settings.cache_limit);
    send(cache_, FetchFrom{prefetch_});
    for (const auto& [id, attempt] : attempts_) {
      send(attempt.runner, UseCache{cache_});
    }
    return cache_;
  }

  Hello hello() {
    ++connections_;
    is_connected_ = true;
    const AgentSettings& settings = context_.settings;
    Hello hello{std::string(program_version()), settings.labels, settings.executors, settings.once,
                readiness_.trouble(),           ledger_};
    hello.shortcomings = shortcomings_;
    for (const auto& entry : attempts_) {
      hello.attempts.push_back(entry.first);
    }
    return hello;
  }

  void go_offline() {
    is_connected_ = false;
    send(cache_, FetchFrom{prefetch_ = nullptr});
    for (auto& [id, attempt] : attempts_) {
      send(attempt.runner, UseWriters{attempt.writers = {}});
    }
  }

  /// Ends the attempts first, since nobody else will. `why` is empty if the agent's work is done.
  void leave_farm(const std::string& why) {
    dismissal_ = dismissal_.value_or(why);
    for (const auto& entry : attempts_) {
      forget(entry.first);
    }
    end_if_idle();
  }

  void end_if_idle() {
    if (!dismissal_ || !attempts_.empty()) {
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

  void assign(const Assign& order) {
    const auto held = attempts_.find(order.assignment.id);
    if (held == attempts_.end()) {
      if (!dismissal_) {
        hold({plan_for(order.assignment), order.writers, order.cancelled_by});
      }
      return;
    }
    Held& attempt = held->second;
    send(attempt.runner, UseWriters{attempt.writers = order.writers});
    if (Variables& commits = attempt.plan.assignment.commits; commits != order.assignment.commits) {
      send(attempt.runner, UseCommits{commits = order.assignment.commits});
    }
    if (!order.cancelled_by.empty()) {
      send(attempt.runner, Interrupt{attempt.cancelled_by = order.cancelled_by});
    }
    if (attempt.report) {
      send(uplink_, *attempt.report);
    }
  }

  Plan plan_for(const Assignment& assignment) const {
    std::uint32_t executor = 0;
    while (std::ranges::any_of(attempts_, [&](const auto& entry) {
      return entry.second.is_running() && entry.second.plan.executor == executor;
    })) {
      ++executor;
    }
    return {assignment,
            node().name,
            context_.settings.labels,
            executor,
            assignment.workspace.slot == 0
                ? sweeper_.workspace_for(assignment.workspace_name, used_workspaces())
                : shared_workspace(context_.home.workspaces(), assignment.workspace_name,
                                   assignment.workspace.slot),
            context_.settings.spool_limit,
            context_.open_file_limit,
            context_.home.cache(),
            context_.home.build(assignment.id).outputs(),
            false,
            context_.settings.sandbox == SandboxPolicy::always || assignment.must_be_sandboxed,
            context_.settings.sandbox_paths};
  }

  void renew_leases(Ping ping) {
    for (const auto& [id, attempt] : attempts_) {
      if (attempt.plan.assignment.lease != Duration()) {
        send(attempt.runner, ping);
      }
    }
  }

  void free_workspace(const FreeWorkspace& order) {
    offload(
        node().syncs,
        [order, root = context_.home.workspaces()] {
          leave_shared_workspace(shared_workspace(root, order.workspace_name, order.slot),
                                 order.build.number);
        },
        [](const Result<Done>&) {});  // The slot's next build takes it over anyway.
  }

  /// A build that comes meanwhile gets another workspace, so it neither waits nor finds old files.
  void wipe(const std::string& job) {
    offload(
        node().io, [root = context_.home.workspaces(), job] { return workspaces_of(root, job); },
        [this](const Result<std::vector<fs::path>>& found) {
          const std::set<fs::path> used = used_workspaces();
          for (const fs::path& workspace : found ? found.value() : std::vector<fs::path>()) {
            if (!used.contains(first_choice_of(workspace))) {
              remove_workspace_now(workspace);
            }
          }
        });
  }

  void remove_workspace_now(const fs::path& workspace) {
    const auto entry = being_wiped_.insert(first_choice_of(workspace));
    wiper_.run([workspace] { remove_unless_owned(workspace); },
               [this, entry](const Result<Done>& done) {
                 if (!done) {
                   report_warning("cannot wipe {}: {}", entry->string(), done.error().what());
                 }
                 being_wiped_.erase(entry);
               });
  }

  void hold(Held held) {
    const AttemptId id = held.plan.assignment.id;
    attempts_.emplace(id, std::move(held));
    supervise([this, id] { return start_runner(attempts_.at(id)); },
              [this, id](bool crashed) {
                if (!crashed) {
                  attempts_.erase(id);
                  end_if_idle();
                }
              });
  }

  RunnerActor start_runner(Held& attempt) {
    if (attempt.is_forgotten && attempt.runner) {
      // It crashed while cleaning up, perhaps after removing the start record. With no definition
      // left in the plan, the attempt can't be started again.
      attempt.plan.assignment.definition.clear();
    }
    attempt.runner = spawn_runner(below(), context_, handle(), attempt.plan, attempt.cancelled_by);
    send(attempt.runner, UseCache{cache_});
    send(attempt.runner, UseWriters{attempt.writers});
    send(attempt.runner, UseCommits{attempt.plan.assignment.commits});
    if (attempt.is_forgotten) {
      send(attempt.runner, Forget{attempt.plan.assignment.id});
    }
    return attempt.runner;
  }

  void forward(const Report& report) {
    if (const auto held = attempts_.find(report.attempt); held != attempts_.end()) {
      if (report.ended && held->second.is_running()) {
        // Before the report frees the executor, or the whole queue would come here and fail.
        readiness_.note_end(report, now());
        announce_trouble();
      }
      held->second.report = report;
      send(uplink_, report);
    }
  }

  void forget(AttemptId id) {
    if (const auto held = attempts_.find(id); held != attempts_.end()) {
      held->second.is_forgotten = true;
      send(held->second.runner, Forget{id});
    }
  }

  std::set<fs::path> used_workspaces() const {
    std::set<fs::path> used(being_wiped_.begin(), being_wiped_.end());
    for (const auto& [id, attempt] : attempts_) {
      if (attempt.is_running()) {
        used.insert(first_choice_of(attempt.plan.workspace));
      }
    }
    return used;
  }

  /// Each check waits for the last, so a disk that hangs ties up only one thread.
  void check_disk() {
    offload(node().io, sweeper_.next_look(now()), [this](const Result<Sweeper::Findings>& found) {
      after(heartbeat_interval, [this] { check_disk(); });
      set_aside_ = found.value().set_aside;
      readiness_.note_disk(found.value().trouble, now());
      announce_trouble();
      if (!found.value().trouble.empty()) {
        send(cache_, EvictBlobs{});
      }
      if (const auto workspace = sweeper_.choose(found.value(), used_workspaces(), now())) {
        offload(
            node().syncs, [workspace] { remove_unless_owned(*workspace); },
            [this](const Result<Done>& outcome) { sweeper_.removal_ended(outcome); });
      }
    });
  }

  void announce_trouble() {
    if (const std::string& why = readiness_.trouble(); std::exchange(announced_, why) != why) {
      report_warning("{}", why.empty() ? "taking builds again" : "taking no builds: " + why);
      send(uplink_, Trouble{why});
    }
  }

  std::string doing() const override {
    return dismissal_      ? "leaving the farm"
           : is_connected_ ? "connected, with " + wording::count_of(attempts_.size(), "build")
                           : "connecting";
  }

  nlohmann::json state() const override {
    return {{"master", context_.master()},
            {"home", context_.home.path().string()},
            {"version", program_version()},
            {"labels", context_.settings.labels},
            {"executors", context_.settings.executors},
            {"builds", attempts_.size()},
            {"connections", connections_},
            {"set_aside", set_aside_.size()},
            {"first_set_aside", set_aside_.empty() ? "" : set_aside_.front().string()},
            {"trouble", readiness_.trouble()}};
  }

  const AgentContext& context_;
  UplinkActor uplink_;
  ClassCacheActor cache_;
  PrefetchActor prefetch_;
  std::string ledger_;
  Shortcomings shortcomings_;
  std::map<AttemptId, Held> attempts_;
  Readiness readiness_;
  std::string announced_;
  Sweeper sweeper_{context_.home, context_.settings};
  Worker wiper_{node().syncs, turn()};
  std::multiset<fs::path> being_wiped_;
  std::vector<fs::path> set_aside_;
  std::uint64_t connections_ = 0;
  bool is_connected_ = false;
  std::optional<std::string> dismissal_;
};

}  // namespace

AgentSupervisor spawn_agent(const Place& place, const AgentContext& context) {
  return spawn<Agent>(place, "", &context);
}

}  // namespace drover
