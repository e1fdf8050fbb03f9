// The conversation between an agent and its session on the master.
#pragma once

#include <string>
#include <vector>

#include "messages/cache_actors.hpp"
#include "messages/log_actors.hpp"
#include "messages/session.hpp"

namespace drover {

/// The session's answer to Hello, and again whenever its prefetch actor is restarted.
struct Welcome {
  PrefetchActor prefetch;

  DROVER_WIRE(Welcome, prefetch)
};

/// Starts an attempt, unless the agent holds it already: then it only renews the other fields.
struct Assign {
  Assignment assignment;
  Writers writers;
  std::string cancelled_by;  ///< Empty unless the attempt is to be cancelled.
  DROVER_WIRE(Assign, assignment, writers, cancelled_by)
};

using AgentActor =
    Interface<Takes<Welcome>, Takes<Assign>, Takes<Forget>, Takes<FreeWorkspace>,
              Takes<WipeWorkspaces>, Takes<Ping>, Takes<Survey>, Takes<Dismiss>, Takes<Masters>>;

/// The part of a session that its agent sees.
using SessionPort = Interface<Takes<Hello>, Takes<Pong>, Takes<Report>, Takes<SurveyAnswer>>;

using SessionMessagesToMaster = WireList<Hello, Pong, Report, SurveyAnswer>;
using SessionMessagesToAgent = WireList<Welcome, Assign, Forget, Ping, Survey, Dismiss,
                                        FreeWorkspace, WipeWorkspaces, Masters>;

}  // namespace drover
