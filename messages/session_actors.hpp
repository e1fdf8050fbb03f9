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

/// Starts a build, unless the agent holds it already: then it only renews the other fields.
struct Assign {
  Assignment assignment;
  LogWriterActor writer;
  std::string cancelled_by;        ///< Empty unless the build is to be cancelled.
  LogWriterActor artifact_writer;  ///< Null unless the job has artifacts.

  DROVER_WIRE(Assign, assignment, writer, cancelled_by, artifact_writer)
};

using AgentActor = Interface<Takes<Welcome>, Takes<Assign>, Takes<Forget>, Takes<Ping>,
                             Takes<Survey>, Takes<Dismiss>>;

/// The part of a session that its agent sees.
using SessionPort = Interface<Takes<Hello>, Takes<Pong>, Takes<Report>, Takes<SurveyAnswer>>;

using SessionMessagesToMaster = WireList<Hello, Pong, Report, SurveyAnswer>;
using SessionMessagesToAgent = WireList<Welcome, Assign, Forget, Ping, Survey, Dismiss>;

}  // namespace drover
