// Statuses and notifications on their way out.
#pragma once

#include <optional>
#include <string>

#include "messages/ids.hpp"

namespace drover {

/// Something to say about a build. It is put into words when it is sent, and its build is kept
/// until then.
struct OutboxEntry {
  std::uint64_t id = 0;
  std::string destination;  ///< In words. Those that have the same are sent in order.
  BuildId build{};
  std::optional<std::uint32_t> notification;  ///< A position in `notify`. Unset for a status.
  bool is_final = true;                       ///< Only a status can be from before the end.
  bool is_fixed = false;
  Timestamp added_at;
};

struct DestinationView {
  std::string destination;
  std::size_t waiting = 0;
  std::optional<Timestamp> oldest;
  std::string trouble;  ///< Why the oldest waits, or why the last one was given up.
};

}  // namespace drover
