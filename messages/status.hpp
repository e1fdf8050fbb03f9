// What every actor says about itself.
#pragma once

#include <chrono>
#include <string>

#include "messages/wire.hpp"

namespace drover {

struct ActorStatus {
  std::string id;  ///< NODE/KIND, or NODE/KIND/NAME where a node has several of the kind.
  std::string kind;
  std::string node;
  std::string parent;  ///< An id. Empty at the root of a node.
  std::string doing;
  std::uint64_t messages = 0;
  std::uint64_t mailbox = 0;
  std::chrono::microseconds slowest_handler{};
  std::uint32_t restarts = 0;
  std::string last_crash;
  bool answered = true;
  std::string state = "{}";  ///< A JSON object, whose keys depend on the kind.

  DROVER_WIRE(ActorStatus, id, kind, node, parent, doing, messages, mailbox, slowest_handler,
              restarts, last_crash, answered, state)
};

}  // namespace drover
