// What an operator can set on an agent, with the defaults. docs/settings.md explains each.
#pragma once

#include <array>
#include <boost/filesystem/path.hpp>
#include <optional>
#include <string>
#include <vector>

#include "config/address.hpp"
#include "messages/ids.hpp"

namespace drover {

enum class SandboxPolicy : std::uint8_t { asked, always };

constexpr auto names(SandboxPolicy) { return std::to_array<std::string_view>({"asked", "always"}); }

struct AgentSettings {
  boost::filesystem::path home;
  std::string name;  ///< Empty for the name that the home has, or else the machine's.
  std::vector<std::string> labels;
  std::uint32_t executors = 1;
  std::optional<Address> connect;        ///< In place of the cluster address that the master gave.
  boost::filesystem::path connect_file;  ///< Holds such an address, and is read at each dial.
  std::uint64_t cache_limit = 5 * gibibyte;
  std::uint64_t spool_limit = 256 * mebibyte;          ///< For each build.
  std::uint64_t min_free_disk = 64 * mebibyte;         ///< Below this the agent takes no builds.
  Duration workspace_age = std::chrono::days(14);      ///< An unused workspace is then removed.
  bool once = false;                                   ///< Run one build, and leave the farm.
  boost::filesystem::path program = "/proc/self/exe";  ///< Started as each build's keeper.
  SandboxPolicy sandbox = SandboxPolicy::asked;
  std::vector<boost::filesystem::path> sandbox_paths;  ///< Sandboxes show these too, read-only.
};

/// Throws an Error unless an agent may offer these labels and executors.
void check_offer(const std::vector<std::string>& labels, std::uint32_t executors);

}  // namespace drover
