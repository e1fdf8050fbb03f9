// The actors that keep agents running on spawned hosts. None of these messages leaves the process.
#pragma once

#include "messages/interface.hpp"
#include "messages/result.hpp"
#include "messages/spawn.hpp"

namespace drover {

/// An agent of the spawn's name has said Hello.
struct AgentOnline {};

/// An agent of the spawn's name has left the farm. The store knows whether it was this host's.
struct AgentExpelled {};

using SpawnActor = Interface<Takes<AgentOnline>, Takes<AgentExpelled>>;

struct GetSpawns {};
/// The latest spawns that failed, and then every host that has a spawn actor.
struct SpawnList {
  std::vector<SpawnReport> reports;
};

/// An order is answered at once. A spawn actor sends a report whenever that changes.
using SpawnerActor = Interface<Answers<SpawnOrder, Result<SpawnReport>>, Takes<SpawnReport>,
                               Answers<GetSpawns, SpawnList>>;

}  // namespace drover
