// Decides which attempt starts next and where, and says why the others wait. It does no I/O.
//
// Higher priorities go first. Among equals, the job with the fewest running attempts goes first,
// and then the one served longest ago, so a flood of one job starves no other. Within a job, builds
// that have begun go before those that have not, and otherwise attempts keep their order. But where
// the next is reserved for another agent, a free one may first take what is reserved for itself.
//
// A build begins with its first attempt's start. From then until its end it counts against its
// job's max_concurrent, and has its lock and the agent of its shared workspace.
#pragma once

#include "actors/master/scheduling/lines.hpp"
#include "actors/master/scheduling/locks.hpp"
#include "actors/master/scheduling/reservations.hpp"
#include "messages/pool.hpp"

namespace drover {

class BuildQueue {
 public:
  using Time = Executors::Time;

  /// How far ahead builds are reserved at least, and for how long one may be passed over for that.
  static constexpr Duration horizon{2500};

  /// A queued attempt whose build's workspace has gone with its agent.
  struct Stranded {
    BuildName build;
    AttemptId attempt{};
    std::string why;
  };

  void put_job(const JobRules& rules);
  void remove_job(const std::string& job);
  void pause(bool paused) { paused_ = paused; }

  void admit(const AgentRecord& record, Time now);
  /// Ignored for an agent that has not been admitted, as are the next two.
  void update(const Presence& presence, Time now);
  void drain(const std::string& agent, bool draining);
  void reserve(const std::string& agent, const Teams& teams);
  void remove_agent(const std::string& agent);

  /// Returns the placements of those attempts that have one already.
  std::vector<Placement> add(const Enqueue& order);
  /// Takes an attempt that can start now out of the queue, and occupies an executor with it.
  std::optional<Placement> next(Time now = {});
  /// Frees what the attempt has, or takes it out of the queue.
  void vacate(AttemptId id, bool has_run = true, Time now = {});
  void end_build(BuildId id);

  // After a restart, in this order.
  void restore(const OpenBuild& build);
  void occupy(const Placement& placement, Time now = {});
  /// Notes that the agent has the workspace and the jars of this job.
  void remember(const Placement& placement);

  // What a forecast needs.
  Reservations& reservations() { return reservations_; }
  const Reservations& reservations() const { return reservations_; }
  std::vector<AttemptId> upcoming(std::size_t count) const { return lines_.upcoming(count); }
  /// The placement that a queued attempt would get on the agent, if it may be reserved there.
  std::optional<Placement> prospect(AttemptId id, const std::string& agent) const;
  Duration usual_time(const std::string& job) const;
  /// One for each running attempt, with its agent.
  std::vector<std::pair<Time, std::string>> expected_ends() const;

  PoolDemand appraise(const PoolOffer& offer, Time now);

  std::vector<Stranded> stranded(Time now, Duration grace) const;
  /// Empty if the attempt waits for nothing.
  std::string explain(AttemptId id) const;
  std::vector<AgentView> agents(Time now) const { return executors_.views(now); }
  FarmStatus status() const { return {paused_, builds_.size() - begun_, begun_, queued_.size()}; }

 private:
  struct JobState {
    JobRules rules;
    std::uint32_t running = 0;  ///< Attempts.
    std::uint32_t begun = 0;    ///< Builds.
    std::uint64_t served = 0;
    std::optional<Duration> last_time;  ///< Of an attempt.

    bool is_full() const { return rules.max_concurrent && begun >= *rules.max_concurrent; }
    bool takes_builds() const { return rules.enabled && !is_full(); }
  };

  struct Build {
    BuildTicket ticket;
    bool has_begun = false;
    std::set<AttemptId> attempts;  ///< Queued or running.
  };

  struct Queued {
    QueuedAttempt entry;
    Build* build = nullptr;
    std::optional<Time> passed_over_at;
  };
  struct Running : Placement {
    Time since;
  };

  struct Workspace {
    Placement first;
    std::uint32_t uses = 0;
  };

  void line_up(AttemptId id);
  void line_up_anew(const Build& build);
  void rerank(const std::string& job);
  Placement placement_on(const Presence& agent, AttemptId id) const;
  Placement choose(AttemptId first, Time now);
  void begin(Build& build);
  std::uint32_t slot_for(const Placement& placement) const;
  void release_executor(const Placement& placement, bool has_run);
  bool fits(const PoolOffer& pool, const Demand& demand) const;
  const PoolOffer* pool_for(const Demand& demand) const;
  std::size_t count_startable(const std::set<AttemptId>& line,
                              std::map<std::string, std::size_t>& new_builds) const;
  void describe_members(const PoolOffer& offer, PoolDemand& demand, Time now);
  std::string job_obstacle(const Build& build) const;
  std::string running_obstacle(const Placement& placement) const;

  bool paused_ = false;
  std::uint64_t turn_ = 0;
  std::size_t begun_ = 0;
  Executors executors_;
  Lines lines_{executors_};
  Locks locks_;
  std::map<std::string, JobState> jobs_;
  std::map<BuildId, Build> builds_;
  std::map<BuildId, Workspace> workspaces_;  ///< The shared ones.
  std::map<AttemptId, Queued> queued_;
  std::map<AttemptId, Running> running_;
  Reservations reservations_;
  std::map<std::string, PoolOffer> pools_;
  /// What the agents of each pool lack, and when one of them last said so.
  std::map<std::string, std::pair<Shortcomings, Time>> pools_shortcomings_;
  Duration last_time_ = std::chrono::seconds(1);  ///< Of any job's attempt.
};

}  // namespace drover
