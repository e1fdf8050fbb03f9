// Decides which attempt starts next and where, and says why the others wait. It does no I/O.
//
// Higher priorities go first. Among equals, the job with the fewest running attempts goes first,
// and then the one served longest ago, so a flood of one job starves no other. A job's attempts
// keep their order. Of the agents that fit, one that has the job's workspace or its jars is
// preferred.
//
// An attempt that has found no free agent is tried again only on agents that have become free
// since. So the cost of a start doesn't grow with what waits.
#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "actors/master/scheduling/ranking.hpp"
#include "config/labels.hpp"
#include "messages/farm.hpp"
#include "messages/scheduling.hpp"

namespace drover {

class BuildQueue {
 public:
  using Time = std::chrono::steady_clock::time_point;

  BuildQueue() = default;
  BuildQueue(const BuildQueue&) = delete;
  BuildQueue& operator=(const BuildQueue&) = delete;

  void put_job(const JobRules& rules);
  void remove_job(const std::string& job);
  void pause(bool paused) { paused_ = paused; }

  void admit(const AgentRecord& record, Time now);
  /// Ignored for an agent that has not been admitted, as is drain().
  void update(const Presence& presence, Time now);
  void drain(const std::string& agent, bool draining);
  void remove_agent(const std::string& agent);

  void add(const QueuedAttempt& attempt);
  /// Takes an attempt out of the queue, if it is there.
  void withdraw(AttemptId id);
  /// Takes an attempt that can start now out of the queue, and occupies an executor with it.
  std::optional<Placement> next();
  void occupy(const Placement& placement);
  void vacate(AttemptId id, bool has_run = true);
  /// Notes that the agent has the workspace and the jars of this job.
  void remember(const Placement& placement);

  bool is_queued(AttemptId id) const { return queued_.contains(id); }
  /// Empty if the attempt waits for nothing.
  std::string explain(AttemptId id) const;
  std::vector<AgentView> agents(Time now) const;
  FarmStatus status() const { return {paused_, queued_.size(), running_.size()}; }

 private:
  struct Agent {
    Presence presence;
    std::set<std::string> labels;  ///< With its name.
    bool draining = false;
    bool is_spent = false;  ///< It is disposable, and has had its attempt.
    std::uint32_t busy = 0;
    Time offline_since;
    std::deque<std::string> warm;  ///< Recent jobs and tools, newest first.

    bool is_open() const;
    bool is_free() const { return is_open() && busy < presence.executors; }
  };
  struct JobState {
    JobRules rules;
    std::uint32_t running = 0;
    std::uint64_t served = 0;
    bool is_passed_over = false;

    bool is_full() const { return rules.max_concurrent && running >= *rules.max_concurrent; }
    Ranking::Rank rank() const;
  };
  /// The attempts of one job that want the same labels. Only the first is ranked.
  struct Line {
    LabelExpression labels;
    std::map<AttemptId, std::uint64_t> numbers;
    Ranking* ranking = nullptr;  ///< Null while no member of the farm matches.
  };
  using Lines = std::map<std::pair<std::string, std::string>, Line>;

  /// Takes the line out of its ranking, calls `edit`, and puts it into `ranking`.
  void refile(
      Lines::value_type& line, Ranking* ranking, const std::function<void()>& edit = [] {});
  void rerank(const std::string& job);
  std::optional<Ranking::Place> first_for_freed_agents();
  std::optional<Placement> place(Lines::value_type& line);
  const Agent* best_agent(const Line& line, const JobRules& rules) const;
  std::string job_obstacle(const std::string& job) const;
  std::string agent_obstacle(const Lines::value_type& line) const;

  bool paused_ = false;
  std::uint64_t turn_ = 0;
  std::map<std::string, Agent> agents_;
  std::map<std::string, JobState> jobs_;
  Lines lines_;
  std::map<AttemptId, Lines::iterator> queued_;
  Ranking untried_;
  Ranking tried_;                ///< No agent that was free then matches them.
  std::set<std::string> freed_;  ///< The agents that may have become free since.
  std::map<AttemptId, Placement> running_;
};

}  // namespace drover
