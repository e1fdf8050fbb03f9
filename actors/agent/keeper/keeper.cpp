// The keeper: one small process that runs one build's steps, so that they outlive the agent.
// It has one thread and no actors. Whenever it waits, it keeps the output flowing.

#include <fmt/core.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "actors/agent/agent_node.hpp"
#include "actors/agent/build_folder.hpp"
#include "actors/agent/keeper/checkout.hpp"
#include "actors/agent/keeper/collection.hpp"
#include "actors/agent/keeper/output.hpp"
#include "actors/agent/keeper/processes.hpp"
#include "actors/agent/secrets.hpp"
#include "actors/agent/workspaces.hpp"
#include "actors/classes/java_guard.hpp"
#include "actors/classes/launcher_protocol.hpp"
#include "actors/platform/watcher.hpp"
#include "config/job_file.hpp"
#include "config/units.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// The least time that the `finally` steps get, where there is a limit at all.
constexpr Duration finally_allowance = 5min;
constexpr Duration busy_wait = 5ms;

class Keeper {
 public:
  Keeper(BuildFolder folder, Plan plan)
      : folder_(std::move(folder)),
        plan_(std::move(plan)),
        job_(parse_definition(plan_.assignment.definition)),
        control_(open_named_pipe(folder_.control(), O_RDWR)),
        output_(folder_.spool(), plan_.spool_limit, job_.log_limit, plan_.assignment.secrets),
        processes_(plan_.open_file_limit) {}

  void run() {
    output_.add_line(opening_line(plan_.assignment.name));
    output_.say(fmt::format("Running on {} in {}", plan_.agent, plan_.workspace.string()));
    read_orders();
    const auto prepared = attempt([&] { prepare_workspace(plan_.workspace, job_.clean); });
    if (!prepared) {
      progress_.outcome =
          Outcome::fault(fmt::format("cannot prepare the workspace: {}", prepared.error().what()));
    } else if (const auto secret = missing_secret()) {
      progress_.outcome = Outcome::fault(fmt::format(
          "the secret {0} has been removed, or the master's secrets.key doesn't open it; "
          "`drover secrets set {0}` sets it again",
          *secret));
    } else if (interruption_) {
      progress_.outcome = interruption_;
    } else {
      run_steps();
      run_finally_steps();
    }
    close();
  }

 private:
  std::optional<std::string> missing_secret() const {
    for (const std::string& name : job_.secrets) {
      if (!plan_.assignment.secrets.contains(name)) {
        return name;
      }
    }
    return std::nullopt;
  }

  void run_steps() {
    set_time_limit(job_.timeout);
    Outcome outcome;
    for (std::uint32_t index = 0;
         index < job_.steps.size() && outcome.result == BuildResult::success; ++index) {
      outcome = run_step(index);
    }
    progress_.outcome = outcome;
  }

  /// Each of them runs whatever became of the one before, unless they are interrupted themselves.
  void run_finally_steps() {
    if (job_.timeout || interruption_) {
      set_time_limit(std::max(job_.timeout.value_or(finally_allowance), finally_allowance));
    }
    if (!is_stopping_) {
      interruption_.reset();
    }
    for (auto index = static_cast<std::uint32_t>(job_.steps.size());
         index < job_.step_count() && !interruption_; ++index) {
      const Outcome outcome = run_step(index);
      if (progress_.outcome->result == BuildResult::success) {
        progress_.outcome = outcome;
      }
    }
  }

  Outcome run_step(std::uint32_t index) {
    const auto* java = std::get_if<JavaStep>(&job_.step(index));
    const bool is_git = std::holds_alternative<GitStep>(job_.step(index));
    const std::string title = index < job_.steps.size()
                                  ? fmt::format("step {}", index + 1)
                                  : fmt::format("finally step {}", index - job_.steps.size() + 1);
    if (!output_.passed_limit()) {
      output_.say(fmt::format("Starting {} ({})", title,
                              java     ? "java " + java->main
                              : is_git ? "git"
                                       : "sh"));
    }
    const auto started = Clock::now();
    const auto ran = attempt([&] { return execute(index); });
    output_.collect();
    check_limits();
    if (interruption_ || !ran) {
      end_processes();
    }
    const int exit_code =
        ran && ran.value() ? processes_.step_status().value_or(exit_fault) : exit_fault;
    progress_.steps.push_back(
        {index, exit_code, std::chrono::duration_cast<Duration>(Clock::now() - started), !!java});
    if (is_git && exit_code == 0) {
      read_checkout(folder_.step(index), progress_.steps.back());
    }
    progress_.current.reset();

    if (interruption_) {
      return *interruption_;
    }
    if (!ran) {
      return Outcome::fault(fmt::format("{} could not run: {}", title, ran.error().what()));
    }
    if (exit_code != 0) {
      return {BuildResult::failure, exit_code, fmt::format("{} exited with {}", title, exit_code)};
    }
    return {};
  }

  /// Returns when the step has ended or is interrupted, and says whether it was started at all.
  bool execute(std::uint32_t index) {
    fs::create_directory(folder_.step(index));
    progress_.current = index;
    publish();
    const auto arguments =
        std::visit([&](const auto& step) { return command_for(step, index); }, job_.step(index));
    if (interruption_) {
      return false;
    }
    fs::create_directories(plan_.workspace);  // An earlier step may have removed it.
    processes_.start_step({.arguments = arguments,
                           .environment = environment(),
                           .folder = plan_.workspace,
                           .output = output_.sink(),
                           .errors = output_.sink()});
    wait_until([&] { return processes_.step_status() || interruption_; });
    return true;
  }

  Environment environment() const {
    const auto result = progress_.outcome ? std::optional(progress_.outcome->result) : std::nullopt;
    return step_environment(plan_, job_, progress_.steps, result);
  }

  std::vector<std::string> command_for(const ShellStep& step, std::uint32_t index) {
    const fs::path file = folder_.step(index) / "script";
    File(file, O_WRONLY | O_CREAT | O_TRUNC, 0700).write(step.script);
    std::vector<std::string> arguments = interpreter_of(step.script);
    arguments.push_back(file.string());
    return arguments;
  }

  std::vector<std::string> command_for(const GitStep& step, std::uint32_t index) {
    return prepare_checkout(step, environment(), plan_.assignment.secrets, folder_.step(index));
  }

  /// The agent's class-cache decides the command, and may be away for now.
  std::vector<std::string> command_for(const JavaStep&, std::uint32_t index) {
    std::optional<std::string> answer;
    wait_until([&] {
      if (const auto refusal = read_file_if_exists(folder_.refusal(index))) {
        throw Error(Error::Kind::unavailable, *refusal);
      }
      answer = read_file_if_exists(folder_.launch(index));
      return answer || interruption_;
    });
    if (interruption_) {
      return {};
    }
    JavaLaunch launch = parse_java_launch(*answer);
    for (std::string& argument : launch.command) {
      argument = with_secrets(argument, plan_.assignment.secrets);
    }
    guard_.add(launch);
    advice_ = guard_.attend();
    wait_until([&] { return !advice_.hold || interruption_; });
    return launch.command;
  }

  void end_processes() {
    is_ending_ = true;
    wait_until([&] {
      if (processes_.any_left()) {
        processes_.keep_ending();
      }
      return !processes_.any_left() || processes_.has_given_up();
    });
    is_ending_ = false;
    guard_ = JavaGuard();  // Nobody is left to wait for a jar, and later steps must not be held.
    advice_ = {};
    processes_.hold(false);
    output_.collect();
  }

  void close() {
    set_time_limit(std::nullopt);
    if (!job_.leave_running) {
      end_processes();
      attempt([&] { remove_tree(temporary_folder_of(plan_.workspace)); });
    }
    if (!job_.artifacts.empty() && !progress_.steps.empty()) {
      keep_artifacts();
    }
    if (output_.passed_limit() && progress_.outcome->result == BuildResult::success) {
      progress_.outcome = log_limit_outcome();
    }
    const Outcome& outcome = *progress_.outcome;
    output_.say(fmt::format("Finished: {}{}", name_of(outcome.result),
                            outcome.why.empty() ? "" : " (" + outcome.why + ")"));
    wait_until([&] { return !output_.is_stalled(); });
    progress_.log_size = output_.size();
    while (!attempt([&] { publish(); }) && !fs::exists(folder_.discard())) {
      ::usleep(500'000);  // The disk is full, and the result must not be lost.
    }
    if (job_.leave_running && processes_.any_left()) {
      output_.leave_drain();
    }
  }

  void keep_artifacts() {
    const auto size = attempt([&] {
      return collect_artifacts(folder_, plan_, job_, output_, wake_, [&](Duration patience) {
        wait(patience);
        return !was_cancelled_ && !is_stopping_;
      });
    });
    if (size) {
      progress_.artifacts_size = size.value();
      return;
    }
    output_.say(fmt::format("No artifacts are kept: {}", size.error().what()));
    if (progress_.outcome->result == BuildResult::success) {
      progress_.outcome = interruption_.value_or(
          Outcome::fault(fmt::format("cannot collect its artifacts: {}", size.error().what())));
    }
  }

  void publish() {
    folder_.write_progress(progress_);
    poke(wake_, wake_for_progress);
  }

  template <class Condition>
  void wait_until(Condition condition) {
    flush();
    while (!condition()) {
      wait(patience());
    }
  }

  void flush() {
    if (output_.is_stalled() && output_.pump()) {
      poke(wake_, wake_for_output);
    }
  }

  void wait(Duration longest) {
    std::array<pollfd, 3> sources{
        {{output_.source(), POLLIN, 0}, {signals_.get(), POLLIN, 0}, {control_.get(), POLLIN, 0}}};
    ::poll(sources.data(), sources.size(), static_cast<int>(longest.count()));
    if ((sources[0].revents != 0 || output_.is_stalled()) && output_.pump()) {
      poke(wake_, wake_for_output);
    }
    if (sources[1].revents != 0) {
      read_signals();
    }
    if (sources[2].revents != 0) {
      read_orders();
    }
    if (sources[1].revents != 0 || advice_.waiting) {
      advice_ = guard_.attend();
      processes_.hold(advice_.hold && !is_ending_);
    }
    check_limits();
  }

  Duration patience() const {
    if (output_.is_stalled() || advice_.waiting) {
      return busy_wait;
    }
    const Duration longest = is_ending_ ? 100ms : 60s;
    return deadline_
               ? std::clamp(std::chrono::ceil<Duration>(*deadline_ - Clock::now()), 0ms, longest)
               : longest;
  }

  void read_signals() {
    signalfd_siginfo signal{};
    while (::read(signals_.get(), &signal, sizeof signal) > 0) {
      if (signal.ssi_signo != SIGCHLD && signal.ssi_signo != SIGIO) {
        is_stopping_ = true;
        interrupt(Outcome::lost(fmt::format(
            "its keeper on {} was told to stop, as at a shutdown of the machine", plan_.agent)));
      }
    }
    processes_.reap();
  }

  void read_orders() {
    std::array<char, 256> pokes{};
    while (::read(control_.get(), pokes.data(), pokes.size()) > 0) {
    }
    if (fs::exists(folder_.discard())) {
      output_.discard();
    }
    if (const auto by = read_file_if_exists(folder_.cancel()); by && !was_cancelled_) {
      was_cancelled_ = true;
      interrupt(Outcome::cancelled(by->empty() ? "cancelled" : "cancelled by " + *by));
    }
  }

  void set_time_limit(std::optional<Duration> limit) {
    time_limit_ = limit.value_or(Duration{});
    deadline_ = limit ? std::optional(Clock::now() + *limit) : std::nullopt;
  }

  void check_limits() {
    if (deadline_ && Clock::now() >= *deadline_) {
      deadline_.reset();
      interrupt({BuildResult::timeout, exit_timeout,
                 fmt::format("timed out after {}", describe_duration(time_limit_))});
    }
    // The `finally` steps still run after the limit, unseen.
    if (output_.passed_limit() && !progress_.outcome) {
      interrupt(log_limit_outcome());
    }
  }

  Outcome log_limit_outcome() const {
    return Outcome::fault(fmt::format("the log passed its limit of {}; the job's log.limit sets it",
                                      describe_size(job_.log_limit)));
  }

  void interrupt(const Outcome& outcome) { interruption_ = interruption_.value_or(outcome); }

  BuildFolder folder_;
  Plan plan_;
  Job job_;
  Fd wake_{wake_descriptor};
  Fd control_;
  Fd signals_ = catch_signals();
  BuildOutput output_;
  BuildProcesses processes_;
  JavaGuard guard_;
  JavaGuard::Advice advice_;
  KeeperProgress progress_;
  std::optional<Outcome> interruption_;  ///< Why the current steps must end early.
  Duration time_limit_{};
  std::optional<Clock::time_point> deadline_;
  bool was_cancelled_ = false;
  bool is_stopping_ = false;  ///< The keeper itself has been told to stop.
  bool is_ending_ = false;    ///< Processes have been told to end, and some are left.
};

}  // namespace

int run_keeper(const std::string& build_folder) {
  const BuildFolder folder(build_folder);
  const auto ran = attempt([&] {
    Plan plan = folder.read_plan().value();
    plan.assignment.secrets = take_secrets_from(STDIN_FILENO);
    Keeper(folder, std::move(plan)).run();
  });
  if (!ran) {
    attempt([&] { replace_file(folder.failure(), ran.error().what()); });
  }
  return ran ? 0 : 1;
}

}  // namespace drover
