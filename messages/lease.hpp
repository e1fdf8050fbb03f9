// The masters that share a farm, and the lease that lets one of them run it.
#pragma once

#include <string>
#include <vector>

#include "messages/ids.hpp"

namespace drover {

/// Rises whenever the lease passes. Zero for a master that needs no lease.
enum class Epoch : std::uint64_t {};

/// A standby takes the lease once its holder has shown no life for this long.
constexpr Duration lease_time = std::chrono::seconds(5);
constexpr Duration lease_beat = std::chrono::seconds(1);
constexpr std::size_t master_limit = 8;

struct MasterRecord {
  std::string name;  ///< Its machine's with its HTTP port, or else what it advertises.
  std::string url;
  std::string cluster;  ///< Where agents reach it.
  std::string version;
  Duration silence{};  ///< Since the database last heard from it.

  bool is_alive() const { return silence < lease_time; }
};

struct LeaseView {
  Epoch epoch{};
  std::vector<MasterRecord> masters;  ///< This one first.
  std::string doubt;                  ///< Why another may have the lease by now. Usually empty.
};

}  // namespace drover
