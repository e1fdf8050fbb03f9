// The interfaces of an agent's own actors. None of these messages leaves the process.
#pragma once

#include "messages/session_actors.hpp"

namespace drover {

// A runner.

/// The class-cache has been restarted.
struct UseCache {
  ClassCacheActor cache;
};

/// As ShipTo, for all of an attempt's streams.
struct UseWriters {
  Writers writers;
};

/// Ends the steps. The `finally` steps still run.
struct Interrupt {
  std::string by;
};

/// The build's stages have agreed on these; see Assignment.
struct UseCommits {
  Variables commits;
};

/// On Forget a runner ends the attempt if need be, removes all trace of it, and quits.
/// A Ping renews its lease.
using RunnerActor = Interface<Takes<UseWriters>, Takes<UseCache>, Takes<UseCommits>,
                              Takes<Interrupt>, Takes<Ping>, Takes<Forget>>;

// The uplink.

/// Why the agent can take no attempts from now on. Empty if it can.
struct Trouble {
  std::string why;
};

/// Its session sees only the AgentActor part.
using UplinkActor = AgentActor::extend<Takes<Report>, Takes<Trouble>>;

// The agent, which supervises the others.

/// The uplink has a connection, and asks what to say first.
struct Connected {};
struct Disconnected {};

/// The uplink passes on the master's orders, and the runners their reports.
using AgentSupervisor =
    Interface<Answers<Connected, Hello>, Takes<Disconnected>, Takes<Welcome>, Takes<Assign>,
              Takes<Forget>, Takes<FreeWorkspace>, Takes<WipeWorkspaces>, Takes<Ping>,
              Takes<Dismiss>, Takes<Report>>;

}  // namespace drover
