// Turning a machine into an agent over SSH: what an admin asks for, and how far it has got.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "messages/names.hpp"

namespace drover {

struct SpawnOrder {
  std::string host;  ///< [USER@]HOST[:PORT]
  std::string name;  ///< The agent's. Empty for one made from the host.
  std::vector<std::string> labels;
  std::uint32_t executors = 1;
  std::string remote_home;  ///< Relative to the login folder. Empty for the default.
  bool direct = false;      ///< The agent connects to the cluster port, not through SSH.

  // For the SSH client.
  std::string key;  ///< A file on the master.
  std::string jump;
  std::vector<std::string> options;
  std::vector<std::string> host_keys;  ///< Fingerprints of unknown hosts that the admin accepts.
};

/// Only a spawn that was just ordered can fail. A host that has been online is restored for ever.
enum class SpawnState : std::uint8_t { spawning, running, restoring, failed };
constexpr auto names(SpawnState) {
  return std::to_array<std::string_view>({"spawning", "running", "restoring", "failed"});
}

struct SpawnReport {
  std::string id;  ///< Tells this spawn from earlier ones of the same name.
  std::string name;
  std::string host;
  SpawnState state = SpawnState::spawning;
  std::string doing;
  std::string trouble;      ///< Why the latest try failed.
  std::string unknown_key;  ///< The fingerprint to confirm, if that is the trouble.
  std::uint64_t copied_bytes = 0;
  std::uint64_t restarts = 0;
};

}  // namespace drover
