// The keeper: one small process that runs one build's steps, so that they outlive the agent.
// It has no actors, and one thread besides that of a build's mirrors.

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "actors/agent/agent_node.hpp"
#include "actors/agent/keeper/checkout.hpp"
#include "actors/agent/keeper/collection.hpp"
#include "actors/agent/keeper/loop.hpp"
#include "actors/agent/keeper/supplies.hpp"
#include "actors/agent/secrets.hpp"
#include "actors/agent/workspaces.hpp"
#include "actors/jvm/launcher_protocol.hpp"
#include "config/job_file.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// The least time that the `finally` steps get, where there is a limit at all.
constexpr Duration finally_allowance = 5min;

class Keeper {
 public:
  Keeper(BuildFolder folder, Plan plan)
      : folder_(std::move(folder)),
        plan_(std::move(plan)),
        job_(parse_definition(plan_.assignment.definition)),
        output_(folder_.spool(), plan_.spool_limit, job_.log_limit, plan_.assignment.secrets),
        processes_(plan_.open_file_limit),
        reserve_(folder_, job_.step_count()),
        loop_(folder_, plan_, job_, output_, processes_, reserve_) {}

  void run() {
    output_.add_line(opening_line(plan_.assignment.name));
    output_.say(fmt::format("Running on {} in {}", plan_.agent, plan_.workspace.string()));
    loop_.read_orders();
    const auto prepared = result_of([&] {
      std::ranges::for_each(prepare_workspace(plan_.workspace, job_.clean),
                            std::bind_front(&Keeper::mention, this));
    });
    if (!prepared) {
      progress_.outcome = Outcome::fault(std::string(workspace_fault) + prepared.error().what());
    } else if (const auto secret = missing_secret()) {
      progress_.outcome = Outcome::fault(
          fmt::format("the secret {0} is not set, or the master's secrets.key doesn't open it; "
                      "`drover secrets set {0}` sets it",
                      *secret));
    } else if (const auto supplied = result_of([&] { await_supplies(); }); !supplied) {
      progress_.outcome = Outcome::fault(supplied.error().what());
    } else if (loop_.interruption()) {
      progress_.outcome = loop_.interruption();
    } else {
      run_steps();
      run_finally_steps();
    }
    close();
  }

 private:
  void mention(const SetAside& tree) {
    output_.say(fmt::format("Set aside as {}: {}", tree.path.string(), tree.why));
  }

  std::optional<std::string> missing_secret() const {
    for (const std::string& name : job_.secrets) {
      if (!plan_.assignment.secrets.contains(name)) {
        return name;
      }
    }
    return std::nullopt;
  }

  void await_supplies() {
    loop_.set_time_limit(job_.timeout);
    if (!job_.tools.empty()) {
      output_.say(fmt::format("Setting up the tools: {}", fmt::join(job_.tools, ", ")));
    }
    supplies_.emplace(folder_, plan_, job_, loop_);
  }

  void run_steps() {
    Outcome outcome;
    for (std::uint32_t index = 0;
         index < job_.steps.size() && outcome.result == BuildResult::success; ++index) {
      outcome = run_step(index);
    }
    progress_.outcome = outcome;
  }

  /// Each of them runs whatever became of the one before, unless they are interrupted themselves.
  void run_finally_steps() {
    if (job_.timeout || loop_.interruption()) {
      loop_.set_time_limit(std::max(job_.timeout.value_or(finally_allowance), finally_allowance));
    }
    loop_.begin_finally();
    if (!job_.finally.empty()) {
      reserve_.release_half();  // They may be what makes room.
    }
    for (auto index = static_cast<std::uint32_t>(job_.steps.size());
         index < job_.step_count() && !loop_.interruption(); ++index) {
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
    const auto ran = result_of([&] { return execute(index); });
    output_.collect();
    loop_.check_limits();
    if (loop_.interruption() || !ran) {
      loop_.end_processes();
    }
    const int exit_code =
        ran && ran.value() ? processes_.step_status().value_or(exit_fault) : exit_fault;
    progress_.steps.push_back(
        {index, exit_code, std::chrono::duration_cast<Duration>(Clock::now() - started), !!java});
    if (is_git && exit_code == 0) {
      read_checkout(folder_.step(index), progress_.steps.back());
    }
    progress_.current.reset();

    if (loop_.interruption()) {
      return *loop_.interruption();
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
    if (loop_.interruption()) {
      return false;
    }
    fs::create_directories(plan_.workspace);  // An earlier step may have removed it.
    Environment variables = environment();
    supplies_->prepare(variables);
    const File sink = output_.open_sink();
    processes_.start_step({.arguments = arguments,
                           .environment = variables,
                           .folder = plan_.workspace,
                           .output = sink.fd(),
                           .errors = sink.fd()});
    loop_.wait_until([&] { return processes_.step_status() || loop_.interruption(); });
    return true;
  }

  Environment environment() const {
    const auto result = progress_.outcome ? std::optional(progress_.outcome->result) : std::nullopt;
    return step_environment(plan_, job_, progress_.steps, result);
  }

  std::vector<std::string> command_for(const ShellStep& step, std::uint32_t index) {
    const fs::path file = folder_.step(index) / "script";
    std::string script = step.script;
    for (const auto& [name, folder] : tool_variables(plan_)) {  // No shell could expand these.
      boost::replace_all(script, "${" + name + "}", folder);
    }
    File(file, O_WRONLY | O_CREAT | O_TRUNC, 0700).write(script);
    std::vector<std::string> arguments = interpreter_of(script);
    arguments.push_back(file.string());
    return arguments;
  }

  std::vector<std::string> command_for(const GitStep& step, std::uint32_t index) {
    return prepare_checkout(step, expansions(plan_, environment()), plan_.assignment.secrets,
                            folder_.step(index));
  }

  /// The agent's class-cache decides the command, and may be away for now.
  std::vector<std::string> command_for(const JavaStep&, std::uint32_t index) {
    const auto answer = loop_.await_answer(folder_.launch(index), folder_.refusal(index));
    if (!answer) {
      return {};
    }
    JavaLaunch launch = parse_java_launch(*answer);
    for (std::string& argument : launch.command) {
      argument = with_secrets(argument, plan_.assignment.secrets);
    }
    loop_.guard(launch);
    return launch.command;
  }

  void close() {
    supplies_.reset();
    if (!job_.leave_running) {
      loop_.end_processes();
      const auto left =
          result_of([&] { return discard_tree(temporary_folder_of(plan_.workspace)); });
      if (left && left.value()) {
        mention(*left.value());
      }
    }
    if (!job_.artifacts.empty() && !progress_.steps.empty()) {
      keep_artifacts();
    }
    if (output_.passed_limit() && progress_.outcome->result == BuildResult::success) {
      progress_.outcome = log_limit_outcome(job_);
    }
    finish_log();
    publish_result();
    if (job_.leave_running && processes_.any_left()) {
      output_.leave_drain();
    }
  }

  void finish_log() {
    Outcome& outcome = *progress_.outcome;
    if (output_.waits_for_disk() && outcome.result != BuildResult::success) {
      outcome.why +=
          fmt::format("; its output waited for room on the full disk of agent {}", plan_.agent);
    }
    output_.say(fmt::format("Finished: {}{}", name_of(outcome.result),
                            outcome.why.empty() ? "" : " (" + outcome.why + ")"));
    // A full spool is waited out: it has room again when the master is back, as the result needs
    // too.
    loop_.wait_until([&] {
      return !output_.is_stalled() ||
             (output_.waits_for_disk() && !reserve_.release() && loop_.is_overdue());
    });
    if (output_.is_stalled()) {
      outcome = Outcome::lost(fmt::format(
          "the disk of agent {} is full, so the log is incomplete; the steps had ended in {}",
          plan_.agent, name_of(outcome.result)));
    }
    progress_.log_size = output_.size();
  }

  void publish_result() {
    const auto is_written = [&] {
      return result_of([&] { folder_.write_progress(progress_); }) ||
             result_of([&] { reserve_.write_result(progress_); });
    };
    while (!is_written() && fs::exists(folder_.path()) && !loop_.is_dismissed() &&
           !loop_.is_overdue()) {
      loop_.wait(500ms);
    }
    loop_.wake_agent(wake_for_progress);
  }

  void keep_artifacts() {
    const auto size =
        result_of([&] { return collect_artifacts(folder_, plan_, job_, output_, loop_); });
    if (size) {
      progress_.artifacts_size = size.value();
      return;
    }
    output_.say(fmt::format("No artifacts are kept: {}", size.error().what()));
    if (progress_.outcome->result == BuildResult::success) {
      progress_.outcome = loop_.reason_to_end().value_or(
          Outcome::fault(fmt::format("cannot collect its artifacts: {}", size.error().what())));
    }
  }

  void publish() {
    folder_.write_progress(progress_);
    loop_.wake_agent(wake_for_progress);
  }

  BuildFolder folder_;
  Plan plan_;
  Job job_;
  BuildOutput output_;
  BuildProcesses processes_;
  Reserve reserve_;
  KeeperLoop loop_;
  std::optional<BuildSupplies> supplies_;
  KeeperProgress progress_;
};

}  // namespace

int run_keeper(const std::string& build_folder) {
  const BuildFolder folder(build_folder);
  const auto ran = result_of([&] {
    Plan plan = folder.read_plan().value();
    plan.assignment.secrets = take_secrets_from(STDIN_FILENO);
    Keeper(folder, std::move(plan)).run();
  });
  if (!ran) {
    result_of([&] { replace_file(folder.failure(), ran.error().what()); });
  }
  return ran ? 0 : 1;
}

}  // namespace drover
