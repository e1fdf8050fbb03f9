// How a keeper waits. Meanwhile the output flows, processes are reaped and jars are guarded, and
// the loop notes why the steps must end early: an order, a signal, or a limit on time or the log,
// or the lease's end.
#pragma once

#include <functional>

#include "actors/agent/build_folder.hpp"
#include "actors/agent/keeper/lease.hpp"
#include "actors/agent/keeper/output.hpp"
#include "actors/agent/keeper/processes.hpp"
#include "actors/agent/keeper/reserve.hpp"
#include "actors/jvm/java_guard.hpp"

namespace drover {

Outcome log_limit_outcome(const Job& job);

class KeeperLoop {
 public:
  /// All that it is given must outlive it.
  KeeperLoop(const BuildFolder& folder, const Plan& plan, const Job& job, BuildOutput& output,
             BuildProcesses& processes, Reserve& reserve);

  void wait_until(const std::function<bool()>& condition);
  /// Returns as soon as anything has happened.
  void wait(Duration longest);
  /// The content of a file that the agent will write, or nothing if the loop is interrupted first.
  /// Throws the content of `refusal` as an Error, if that comes instead.
  std::optional<std::string> await_answer(const fs::path& answer, const fs::path& refusal);
  /// Returns once the launch's command may start, or is interrupted.
  void guard(const JavaLaunch& launch);
  /// Returns once all of the build's processes have ended, or have proved unkillable.
  void end_processes();
  /// `news` is one of the wake_for constants. What a full pipe refuses is written later.
  void wake_agent(char news);

  void read_orders();
  /// From now on.
  void set_time_limit(std::optional<Duration> limit);
  /// The same for one step. It interrupts nothing.
  void set_step_limit(std::optional<Duration> limit);
  bool is_step_overdue() const { return step_deadline_ && Clock::now() >= *step_deadline_; }
  void check_limits();
  /// The first reason, if any, why the current steps must end.
  const std::optional<Outcome>& interruption() const { return interruption_; }
  /// That, or the order to stop that the `finally` steps were spared.
  std::optional<Outcome> reason_to_end() const;
  /// Forgets the interruption, unless the keeper has been told twice to stop or has lost its lease.
  /// The `finally` steps also run past the log's limit, unseen.
  void begin_finally();
  bool is_cancelled_or_stopping() const { return was_cancelled_ || is_stopping_; }
  /// Whether the build has been told to end, or has ever run out of time.
  bool is_overdue() const { return is_cancelled_or_stopping() || has_timed_out_; }
  bool is_dismissed() const { return is_dismissed_; }

 private:
  using Clock = std::chrono::steady_clock;

  Duration patience() const;
  void pump();
  /// Half of it may go to the `finally` steps, and the other half holds the output on its way.
  void keep_reserve();
  void lose_lease(const std::string& why);
  void write_news();
  void read_signals();
  Outcome stopped_outcome() const;
  void interrupt(const Outcome& outcome) { interruption_ = interruption_.value_or(outcome); }

  const BuildFolder& folder_;
  const Plan& plan_;
  const Job& job_;
  BuildOutput& output_;
  BuildProcesses& processes_;
  Reserve& reserve_;
  std::uint64_t reserved_for_ = 0;
  Fd control_;
  Fd signals_ = catch_signals();
  std::string unwritten_news_;
  JavaGuard guard_;
  JavaGuard::Advice advice_;
  std::optional<Outcome> interruption_;
  Duration time_limit_{};
  std::optional<Clock::time_point> deadline_;
  std::optional<Clock::time_point> step_deadline_;
  std::optional<LockLease> lease_;
  bool has_lost_lease_ = false;
  bool is_in_finally_ = false;
  bool has_timed_out_ = false;
  bool is_dismissed_ = false;
  bool was_cancelled_ = false;
  bool is_stopping_ = false;  ///< The keeper itself.
  unsigned stop_signals_ = 0;
  bool is_ending_ = false;  ///< Processes have been told to end, and some are left.
};

}  // namespace drover
