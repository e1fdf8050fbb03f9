// Starts an agent's actors. messages/agent_actors.hpp says what they answer.
#pragma once

#include <memory>

#include "actors/agent/agent_home.hpp"
#include "actors/node/actor.hpp"
#include "actors/node/transport.hpp"
#include "messages/agent_actors.hpp"

namespace drover {

/// What an agent's actors share besides messages. It outlives them.
struct AgentContext {
  AgentSettings settings;
  const AgentHome& home;
  std::function<std::string()> master;  ///< The address that `dial` tries.
  std::function<Connection()> dial;
  AgentNode::Ended ended;
  std::uint64_t open_file_limit = 0;
  std::function<void()> renew_certificate;
};

AgentSupervisor spawn_agent(const Place& place, const AgentContext& context);

/// Starts the build, or finds its keeper if it has been started before.
RunnerActor spawn_runner(const Place& place, const AgentContext& context,
                         const AgentSupervisor& agent, const Plan& plan,
                         const std::string& cancelled_by);

}  // namespace drover
