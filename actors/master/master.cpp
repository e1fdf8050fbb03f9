// The master actor, which only supervises.
//
// A session or a build that crashes is restarted alone. The store and the scheduler hold the order
// of all changes, so after a crash of either, every child is restarted from what is committed, and
// agents reconnect and reconcile just as after a restart of the process.

#include "actors/admin/inspector.hpp"
#include "actors/master/master_actors.hpp"
#include "actors/master/state/agent_table.hpp"
#include "actors/master/state/build_table.hpp"
#include "actors/master/state/job_table.hpp"
#include "actors/node/link.hpp"
#include "actors/platform/diagnostics.hpp"

namespace drover {
namespace {

Snapshot take_snapshot(Sql& sql) {
  Snapshot snapshot{is_queue_paused(sql), {},
                    list_agents(sql),     queued_builds(sql),
                    running_builds(sql),  recent_placements(sql)};
  for (const JobRecord& job : list_jobs(sql)) {
    snapshot.jobs.push_back(rules_of(job));
  }
  return snapshot;
}

class Master : public StoreClient<MasterActor> {
 public:
  static constexpr auto kind = "master";

  Master(Self self, const MasterContext* context) : StoreClient(self), core_{context, handle()} {
    start_children();
  }

  Behavior behavior() override {
    return handlers(
        [this](AwaitReady) {
          auto answer = promise<Result<Done>>();
          when_ready([answer]() mutable { answer.deliver(Result<Done>()); });
          return answer;
        },
        [this](const Placement& placement) {
          if (sender<SchedulerActor>() == core_.scheduler) {  // And not one that has crashed.
            start_build(placement);
          }
          return Done{};
        },
        [this](const Arrival& arrival) { when_ready([this, arrival] { route(arrival); }); },
        [this](const AgentAdmitted& news) {
          when_ready([this, news] { admit(news.agent); });
          return Done{};
        },
        [this](const AgentRemoved& news) {
          when_ready([this, news] { expel(news.agent); });
          return Done{};
        });
  }

 private:
  struct Member {
    AgentRecord record;
    SessionActor session;
  };
  struct RunningBuild {
    std::string agent;
    BuildActor actor;
  };

  void start_children() {
    supervise([this] { return spawn_inspector(below()); });
    core_.store = spawn_store(below(), core_.context->database);
    rely_on(core_.store);
    supervise([this] { return spawn_mirrors(below(), core_); });
    // Through the store, so that it comes after any commit that an earlier store had begun.
    insist(core_.store, take_snapshot, [this](const Snapshot& snapshot) { restore(snapshot); });
  }

  void restore(const Snapshot& snapshot) {
    core_.scheduler = spawn_scheduler(below(), core_, snapshot);
    rely_on(core_.scheduler);
    supervise([this] { return spawn_janitor(below(), core_); });
    supervise([this] { return spawn_timetable(below(), core_); });
    for (const Placement& placement : snapshot.running) {
      builds_[placement.id].agent = placement.agent;
    }
    for (const AgentRecord& agent : snapshot.agents) {
      start_session(agent);
    }
    for (const Placement& placement : snapshot.running) {
      start_build(placement);
    }
    for (const auto& task : std::exchange(postponed_, {})) {
      task();
    }
  }

  template <class Child>
  void rely_on(const Child& child) {
    supervise([child] { return child; },
              [this](bool) {
                stop_children();
                core_.scheduler = nullptr;
                members_.clear();
                builds_.clear();
                after(std::chrono::milliseconds(100), [this] { start_children(); });
              });
  }

  void when_ready(std::function<void()> task) {
    if (core_.scheduler) {
      task();
    } else {
      postponed_.push_back(std::move(task));
    }
  }

  void start_session(const AgentRecord& agent) {
    members_[agent.name] = {agent};
    supervise([this, name = agent.name, fingerprint = agent.fingerprint]() -> SessionActor {
      const auto member = members_.find(name);
      if (member == members_.end() || member->second.record.fingerprint != fingerprint) {
        return {};
      }
      std::set<BuildId> builds;
      for (const auto& [id, build] : builds_) {
        if (build.agent == name) {
          builds.insert(id);
        }
      }
      member->second.session = spawn_session(below(), core_, member->second.record, builds);
      tell_builds_of(name, member->second.session);
      return member->second.session;
    });
  }

  void start_build(const Placement& placement) {
    const auto actor = std::make_shared<BuildActor>();
    supervise(
        [this, placement, actor] {
          const auto member = members_.find(placement.agent);
          *actor = spawn_build(below(), core_, placement,
                               member == members_.end() ? SessionActor() : member->second.session);
          builds_[placement.id] = {placement.agent, *actor};
          return *actor;
        },
        [this, id = placement.id, actor](bool crashed) {
          // A build that went back to the queue may have a new actor by now.
          if (const auto build = builds_.find(id);
              !crashed && build != builds_.end() && build->second.actor == *actor) {
            builds_.erase(build);
          }
        });
  }

  void tell_builds_of(const std::string& agent, const SessionActor& session) {
    for (const auto& [id, build] : builds_) {
      if (build.agent == agent) {
        send(build.actor, UseSession{session});
      }
    }
  }

  void route(const Arrival& arrival) {
    const Peer& peer = arrival.link->peer();
    const auto member = members_.find(peer.name);
    if (member != members_.end() && member->second.record.fingerprint == peer.fingerprint) {
      send(member->second.session, arrival);
      return;
    }
    report_warning("refused a former agent {} from {}", peer.name, peer.address);
    arrival.link->refuse(fmt::format(
        "agent {} has been removed from the farm, or replaced; to join again, empty its home",
        peer.name));
  }

  void admit(const AgentRecord& agent) {
    if (const auto member = members_.find(agent.name); member != members_.end()) {
      if (member->second.record.fingerprint == agent.fingerprint) {
        return;
      }
      expel(agent.name);
    }
    send(core_.scheduler, AgentAdmitted{agent});
    start_session(agent);
  }

  void expel(const std::string& name) {
    if (const auto member = members_.extract(name)) {
      send(member.mapped().session,
           Dismiss{fmt::format("agent {} has been removed from the farm", name)});
      send(core_.scheduler, AgentRemoved{name});
      tell_builds_of(name, {});
    }
  }

  std::string doing() const override { return core_.scheduler ? "supervising" : "starting"; }

  nlohmann::json state() const override {
    return {{"home", core_.context->settings.home.string()},
            {"url", core_.context->url},
            {"sessions", members_.size()},
            {"builds", builds_.size()}};
  }

  Core core_;
  std::map<std::string, Member> members_;
  std::map<BuildId, RunningBuild> builds_;
  std::vector<std::function<void()>> postponed_;
};

}  // namespace

MasterActor spawn_master(const Place& place, const MasterContext& context) {
  return spawn<Master>(place, "", &context);
}

}  // namespace drover
