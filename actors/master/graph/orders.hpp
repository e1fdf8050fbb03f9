// Turns a stage into what the scheduler and the agents are told, who know only attempts.
#pragma once

#include "actors/master/graph/standings.hpp"
#include "messages/assignment.hpp"
#include "messages/scheduling.hpp"

namespace drover {

Needs needs_of(const Graph& graph, const BuildRecord& build, Graph::Index index);
/// Nobody runs what another ref, another team or a distrusted stage has left.
std::string workspace_name_of(const Graph& graph, const BuildRecord& build,
                              bool is_distrusted = false);
/// Throws Error if a parameter can't be part of them.
std::string labels_of(const Graph& graph, const BuildRecord& build, Graph::Index index);
/// Empty if it has none, or the whole build holds it.
std::string lock_of(const Graph& graph, const BuildRecord& build, Graph::Index index);

BuildTicket ticket_for(const Graph& graph, const BuildRecord& build);
QueuedAttempt queue_entry_for(const Standings& standings, const AttemptRecord& attempt);

/// All that an attempt's actor starts from.
struct AttemptOrder {
  Placement placement;
  Assignment assignment;  ///< Less the secrets and the master's URL.
  Job work;               ///< Its definition.
  LogPolicy log_policy{};
  std::vector<AttemptName> input_sources;  ///< Who made each of its inputs.
  std::string source_credentials;          ///< The name of the secret that its checkout needs.
  std::string cancelled_by;
};

/// For a running attempt. `lease` is for one that holds a lock.
AttemptOrder order_for(const Standings& standings, const AttemptRecord& attempt, Duration lease);

}  // namespace drover
