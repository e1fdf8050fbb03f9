// The interfaces of an agent's own actors. None of these messages leaves the process.
#pragma once

#include "messages/session_actors.hpp"

namespace drover {

/// The class-cache has been restarted.
struct UseCache {
  ClassCacheActor cache;
};

/// Ends the steps. The `finally` steps still run.
struct Interrupt {
  std::string by;
};

/// As ShipTo, for the spool that carries the artifacts.
struct ShipArtifactsTo {
  LogWriterActor writer;
};

/// On Forget a runner ends the build if need be, removes all trace of it, and quits.
using RunnerActor = Interface<Takes<ShipTo>, Takes<ShipArtifactsTo>, Takes<UseCache>,
                              Takes<Interrupt>, Takes<Forget>>;

/// The agent as its runners see it, besides what its session sees.
using AgentSupervisor = AgentActor::extend<Takes<Report>>;

}  // namespace drover
