// How a keeper waits. Meanwhile the output flows, processes are reaped and jars are guarded, and
// the loop notes why the steps must end early: an order, a signal, or a limit on time or the log.
#pragma once

#include <functional>

#include "actors/agent/build_folder.hpp"
#include "actors/agent/keeper/output.hpp"
#include "actors/agent/keeper/processes.hpp"
#include "actors/jvm/java_guard.hpp"

namespace drover {

Outcome log_limit_outcome(const Job& job);

class KeeperLoop {
 public:
  /// All that it is given must outlive it.
  KeeperLoop(const BuildFolder& folder, const Plan& plan, const Job& job, BuildOutput& output,
             BuildProcesses& processes);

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
  void check_limits();
  /// The first reason, if any, why the current steps must end.
  const std::optional<Outcome>& interruption() const { return interruption_; }
  /// Forgets the interruption, unless the keeper itself must stop. The `finally` steps also run
  /// past the log's limit, unseen.
  void begin_finally();
  bool is_cancelled_or_stopping() const { return was_cancelled_ || is_stopping_; }

 private:
  using Clock = std::chrono::steady_clock;

  Duration patience() const;
  void pump();
  void write_news();
  void read_signals();
  void interrupt(const Outcome& outcome) { interruption_ = interruption_.value_or(outcome); }

  const BuildFolder& folder_;
  const Plan& plan_;
  const Job& job_;
  BuildOutput& output_;
  BuildProcesses& processes_;
  Fd control_;
  Fd signals_ = catch_signals();
  std::string unwritten_news_;
  JavaGuard guard_;
  JavaGuard::Advice advice_;
  std::optional<Outcome> interruption_;
  Duration time_limit_{};
  std::optional<Clock::time_point> deadline_;
  bool minds_log_limit_ = true;
  bool was_cancelled_ = false;
  bool is_stopping_ = false;  ///< The keeper itself has been told to stop.
  bool is_ending_ = false;    ///< Processes have been told to end, and some are left.
};

}  // namespace drover
