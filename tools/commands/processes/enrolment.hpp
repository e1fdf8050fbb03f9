// What an agent asks of its master's API: membership, and the way to the cluster port.
#pragma once

#include "actors/agent/agent_node.hpp"
#include "tools/cli/remote.hpp"

namespace drover::cli {

/// Waits for a master that is away. An agent that `has_own_way` needn't reach the cluster's
/// address.
Membership enrol_with(const Whereabouts& master, const std::string& name,
                      const std::string& request, bool has_own_way);

Signpost signpost_at(const std::optional<http::Url>& url);

}  // namespace drover::cli
