// What an attempt needs of an agent besides its labels, and what an agent lacks.
#pragma once

#include <string>

#include "messages/team.hpp"
#include "messages/wire.hpp"

namespace drover {

/// Why an agent can't make each of these. Empty if it can.
struct Shortcomings {
  std::string sandbox;
  std::string container;

  bool operator==(const Shortcomings&) const = default;
  DROVER_WIRE(Shortcomings, sandbox, container)
};

struct Needs {
  bool sandbox = false;
  bool container = false;
  std::string team;  ///< Its job's.

  /// A team's steps are kept from all others, unless the agent is `reserved` for that team alone.
  bool is_sandboxed_on(const Teams& reserved) const {
    return sandbox || (!team.empty() && !reserved.is_only(team));
  }

  /// As in "can't make a sandbox: ...". Empty if the agent has all that is needed.
  std::string unmet_by(const Shortcomings& agent, const Teams& reserved) const {
    if (!agent.sandbox.empty() && is_sandboxed_on(reserved)) {
      return "can't make a sandbox: " + agent.sandbox;
    }
    return container && !agent.container.empty() ? "can't run an image: " + agent.container : "";
  }

  auto operator<=>(const Needs&) const = default;
};

}  // namespace drover
