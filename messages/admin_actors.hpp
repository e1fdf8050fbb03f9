// Asking a node, or a whole farm, what its actors are doing.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/interface.hpp"

namespace drover {

struct Inspect {
  bool agents = false;              ///< Also asks each agent, through its session.
  std::optional<std::string> node;  ///< Limits the answer, and the asking, to one node.
};

struct Inspection {
  std::vector<ActorStatus> actors;
};

/// Answers in order of id. Every 512 actors or agents that don't answer hold it up for 1.5 s.
using InspectorActor = Interface<Answers<Inspect, Inspection>>;

/// Asks a session for its agent's actors. The answer is empty if the agent is out of reach.
struct InspectAgent {};

using AgentInspector = Interface<Answers<InspectAgent, Inspection>>;

}  // namespace drover
