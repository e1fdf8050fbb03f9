// Starts an agent's actors. messages/agent_actors.hpp says what they answer.
#pragma once

#include <memory>

#include "actors/agent/runner/keepers.hpp"
#include "actors/node/actor.hpp"
#include "actors/node/transport/transport.hpp"
#include "messages/agent_actors.hpp"

namespace drover {

/// What an agent's actors share besides messages. It outlives them.
struct AgentContext {
  AgentSettings settings;
  const AgentHome& home;
  Keepers& keepers;
  std::function<std::string()> master;  ///< The address that `dial` tries.
  std::function<Connection()> dial;
  AgentNode::Ended ended;
  std::uint64_t open_file_limit = 0;
  std::function<void()> renew_certificate;
  std::function<Shortcomings()> shortcomings = [] { return Shortcomings(); };  ///< Blocks.
  // These two block too, and only a farm in a database needs them.
  std::function<Connection()> dial_others;  ///< Not the master that `dial` reached.
  std::function<void(const std::vector<std::string>&)> learn_masters;
};

AgentSupervisor spawn_agent(const Place& place, const AgentContext& context);

UplinkActor spawn_uplink(const Place& place, const AgentContext& context,
                         const AgentSupervisor& agent);

/// Starts the attempt, or finds its keeper if it has been started before.
RunnerActor spawn_runner(const Place& place, const AgentContext& context,
                         const AgentSupervisor& agent, const Plan& plan,
                         const std::string& cancelled_by);

}  // namespace drover
