// Decides when to look at an agent's disk and which workspace to remove: one that has gone unused
// for too long, or the least recently used while the disk is short. It removes one at a time, so
// that a short disk loses no more than it must, and builds never wait for the pool. What has been
// set aside is tried again at each sweep.
#pragma once

#include <set>

#include "actors/agent/agent_home.hpp"

namespace drover {

class Sweeper {
 public:
  using Time = std::chrono::steady_clock::time_point;
  struct Findings {
    std::string trouble;                        ///< As AgentHome::disk_trouble.
    std::optional<std::vector<fs::path>> idle;  ///< Nothing unless the look listed them.
    std::vector<fs::path> set_aside;
  };

  /// Both must outlive the sweeper and its looks.
  Sweeper(const AgentHome& home, const AgentSettings& settings)
      : home_(home), settings_(settings) {}

  /// Blocking work, which any thread may do.
  std::function<Findings()> next_look(Time now) const;
  /// The workspace to remove now, if any. Answer it with removal_ended().
  std::optional<fs::path> choose(const Findings& found, const std::set<fs::path>& used, Time now);
  void removal_ended(const Result<Done>& outcome);

  /// The job's first workspace that is neither used nor being removed.
  fs::path workspace_for(const std::string& job, std::set<fs::path> used) const;

 private:
  const AgentHome& home_;
  const AgentSettings& settings_;
  Time next_sweep_;
  std::optional<fs::path> being_removed_;
  std::set<fs::path> undeletable_;
};

}  // namespace drover
