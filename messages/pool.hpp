// Pools: agents that the master starts when work waits for them, and stops when none does.
#pragma once

#include <string>
#include <vector>

#include "messages/farm.hpp"

namespace drover {

struct PoolRecord {
  std::string name;
  std::vector<std::string> labels;
  std::uint32_t executors = 1;  ///< Of each agent.
  std::uint32_t least = 0;
  std::uint32_t most = 0;
  Duration idle = std::chrono::minutes(5);
  Duration start_timeout = std::chrono::minutes(10);
  bool once = false;
  std::string start;
  std::string stop;
  bool is_removed = false;  ///< It lasts until its machines have been stopped.
  Teams teams;              ///< Those that its agents are reserved for.
};

enum class MachineState : std::uint8_t { starting, joined, stopping };

constexpr auto names(MachineState) {
  return std::to_array<std::string_view>({"starting", "joined", "stopping"});
}

/// It is committed before `start` runs, and deleted only after `stop` has succeeded.
struct Machine {
  std::string name;  ///< Its agent's.
  MachineState state{};
  Timestamp started_at;
};

struct PoolContents {
  PoolRecord pool;
  std::vector<Machine> machines;  ///< Oldest first.
};

/// What a pool tells the scheduler of itself, to learn its PoolDemand.
struct PoolOffer {
  std::string pool;
  std::vector<std::string> labels;
  std::vector<std::string> agents;
  bool is_growing = true;  ///< It may start an agent.
  std::size_t coming = 0;  ///< The executors of those that are on their way.
  std::string why;         ///< For the attempts that wait for it. Empty when it has been removed.
  Teams teams;
};

struct PoolDemand {
  struct Member {
    AgentView agent;
    bool is_in_use = false;  ///< It is busy, or has the workspace of an unfinished build.
  };

  std::size_t attempts = 0;       ///< Those that a new agent could start at once.
  std::vector<std::string> jobs;  ///< Of the first few.
  std::map<std::string, Member> members;
};

}  // namespace drover
