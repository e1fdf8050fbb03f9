// The membership actor owns who belongs to the farm, and keeps a session for each member.
//
// A member is a key, and its name only a way to find it. An attempt belongs to the member that it
// was placed on, and never to a later one of that name.

#include "actors/master/master_actors.hpp"
#include "actors/node/tls/link.hpp"
#include "actors/platform/diagnostics.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

class Members : public StoreClient<MembershipActor> {
 public:
  static constexpr auto kind = "membership";

  Members(Self self, Core core, const std::vector<AgentRecord>& agents,
          const std::vector<Placement>& running)
      : StoreClient(self), core_(std::move(core)) {
    core_.membership = handle();
    for (const AgentRecord& agent : agents) {
      members_[agent.name] = {agent};
    }
    for (const Placement& placement : running) {
      if (Member* member = find(placement.agent, placement.fingerprint)) {
        member->attempts[placement.id] = nullptr;
      }
    }
    std::ranges::for_each(agents, std::bind_front(&Members::start_session, this));
    supervise([this] { return spawn_spawner(below(), *core_.context); });
    supervise([this] { return spawn_pools(below(), core_); });
  }

  Behavior behavior() override {
    return handlers(
        [this](const EnrolAgent& request) {
          return carry_out(core_.store, store::EnrolAgent{request.agent, request.replaces},
                           [this](const AgentRecord& agent) { admit(agent); });
        },
        [this](const RemoveAgent& request) {
          return carry_out(core_.store, store::RemoveAgent{request.agent},
                           [this, request](Done) { expel(request.agent); });
        },
        [this](const RetireAgent& request) { retire(request); },
        [this](const Arrival& arrival) { route(arrival); },
        [this](const UseAgent& request) { return attach(request.placement, request.attempt); },
        [this](const LeaveAgent& news) { detach(news); });
  }

 private:
  struct Member {
    AgentRecord record;
    SessionActor session;
    std::map<AttemptId, AttemptActor>
        attempts;  ///< An actor is null until it has asked for the session.
  };

  Member* find(const std::string& name, const Digest& fingerprint) {
    const auto member = members_.find(name);
    return member != members_.end() && member->second.record.fingerprint == fingerprint
               ? &member->second
               : nullptr;
  }

  void admit(const AgentRecord& agent) {
    if (find(agent.name, agent.fingerprint) == nullptr) {
      expel(agent.name);
      members_[agent.name] = {agent};
      send(core_.scheduler, AgentAdmitted{agent});
      start_session(agent);
    }
  }

  void retire(const RetireAgent& request) {
    insist(core_.store, store::RetireAgent{request.agent, request.fingerprint},
           [this, request](Done) {
             if (find(request.agent, request.fingerprint) != nullptr) {
               expel(request.agent);
             }
           });
  }

  void expel(const std::string& name) {
    if (const auto member = members_.extract(name)) {
      send(member.mapped().session,
           Dismiss{fmt::format("agent {} has been removed from the farm", name)});
      send(core_.scheduler, AgentRemoved{name});
      send(find_actor<SpawnActor>("spawn", name), AgentExpelled{});
      for (const auto& [id, attempt] : member.mapped().attempts) {
        send(attempt, UseSession{});
      }
    }
  }

  void start_session(const AgentRecord& agent) {
    supervise([this, name = agent.name, fingerprint = agent.fingerprint]() -> SessionActor {
      Member* member = find(name, fingerprint);
      if (member == nullptr) {
        return {};
      }
      std::set<AttemptId> awaited;
      for (const auto& [id, attempt] : member->attempts) {
        awaited.insert(id);
      }
      member->session = spawn_session(below(), core_, member->record, awaited);
      for (const auto& [id, attempt] : member->attempts) {
        send(attempt, UseSession{member->session});
      }
      return member->session;
    });
  }

  void route(const Arrival& arrival) {
    const Peer& peer = arrival.link->peer();
    if (const Member* member = find(peer.name, peer.fingerprint)) {
      send(member->session, arrival);
      return;
    }
    report_warning("refused a former agent {} from {}", peer.name, peer.address);
    arrival.link->refuse(fmt::format(
        "agent {} has been removed from the farm, or replaced; to join again, empty its home",
        peer.name));
  }

  UseSession attach(const Placement& placement, const AttemptActor& attempt) {
    Member* member = find(placement.agent, placement.fingerprint);
    if (member == nullptr) {
      return {};
    }
    // An actor that has been replaced may still ask, if it was slow to start.
    if (AttemptActor& known = member->attempts[placement.id]; !known || known.id() < attempt.id()) {
      known = attempt;
    }
    return {member->session};
  }

  void detach(const LeaveAgent& news) {
    const Placement& placement = news.placement;
    if (Member* member = find(placement.agent, placement.fingerprint)) {
      member->attempts.erase(placement.id);
      if (news.frees_workspace) {
        send(member->session, *news.frees_workspace);
      }
      send(member->session, Release{placement.id, news.has_run});
    }
  }

  std::string doing() const override { return wording::count_of(members_.size(), "member"); }

  nlohmann::json state() const override { return {{"members", members_.size()}}; }

  Core core_;
  std::map<std::string, Member> members_;
};

}  // namespace

MembershipActor spawn_membership(const Place& place, const Core& core, const Snapshot& snapshot) {
  return spawn<Members>(place, "", core, snapshot.agents, snapshot.running);
}

}  // namespace drover
