// Starts the master's actors. messages/master_actors.hpp says what they answer.
#pragma once

#include <set>

#include "actors/master/context.hpp"
#include "actors/master/store/client.hpp"
#include "messages/master_actors.hpp"
#include "messages/spawn_actors.hpp"
#include "messages/store_news.hpp"
#include "messages/trigger_actors.hpp"

namespace drover {

struct AttemptOrder;

/// The actors that all others rely on. If one of them crashes the master restarts the whole tree,
/// so these handles hold for as long as their holder lives.
struct Core {
  const MasterContext* context = nullptr;
  MasterActor master;
  StoreActor store;
  SchedulerActor scheduler;
  MembershipActor membership;
};

MasterActor spawn_master(const Place& place, const MasterContext& context);
MembershipActor spawn_membership(const Place& place, const Core& core, const Snapshot& snapshot);
SchedulerActor spawn_scheduler(const Place& place, const Core& core, const Snapshot& snapshot);
AnyActor spawn_janitor(const Place& place, const Core& core);
AnyActor spawn_mirrors(const Place& place, const Core& core);
AnyActor spawn_outbox(const Place& place, const Core& core);
AnyActor spawn_repositories(const Place& place, const Core& core);
/// Its first look comes after `delay`.
WatcherActor spawn_watcher(const Place& place, const Core& core, const std::string& repository,
                           Duration delay);
AnyActor spawn_timetable(const Place& place, const Core& core);
/// `attempts` are those that are committed to the agent.
SessionActor spawn_session(const Place& place, const Core& core, const AgentRecord& agent,
                           const std::set<AttemptId>& attempts);
StoreListener spawn_pools(const Place& place, const Core& core);
StoreListener spawn_pool(const Place& place, const Core& core, const std::string& name);
SpawnerActor spawn_spawner(const Place& place, const MasterContext& context);
/// Without an `order` it restores the host that the store has for the report's name.
SpawnActor spawn_spawn(const Place& place, const MasterContext& context,
                       const SpawnerActor& spawner, const SpawnReport& report,
                       const std::optional<SpawnOrder>& order);

BuildActor spawn_build(const Place& place, const Core& core, const BuildKey& build,
                       bool is_restart);
/// `is_first` if no session can have sent the assignment.
AttemptActor spawn_attempt(const Place& place, const Core& core, const BuildActor& build,
                           const AttemptOrder& order, bool is_first);

}  // namespace drover
