#include "actors/agent/keeper/steps.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "actors/agent/keeper/checkout.hpp"
#include "actors/agent/secrets.hpp"
#include "actors/agent/workspaces.hpp"
#include "actors/jvm/launcher_protocol.hpp"
#include "config/units.hpp"
#include "messages/result.hpp"

namespace drover {

namespace {

using Clock = std::chrono::steady_clock;

std::string kind_of(const ShellStep&) { return "sh"; }
std::string kind_of(const JavaStep& step) { return "java " + step.main; }
std::string kind_of(const GitStep&) { return "git"; }

}  // namespace

Steps::Steps(const Parts& parts)
    : parts_(parts),
      supplies_(parts.folder, parts.plan, parts.job, parts.output, parts.loop, parts.processes),
      inputs_(parts.folder, parts.plan, parts.output, parts.loop) {}

void Steps::end_preparations() {
  inputs_.put();
  parts_.collection.note_left_overs();
}

std::string Steps::title_of(std::uint32_t index) const {
  const Job& job = parts_.job;
  const std::string& name = job.step(index).name;
  return (index < job.steps.size() ? fmt::format("step {}", index + 1)
                                   : fmt::format("finally step {}", index - job.steps.size() + 1)) +
         (name.empty() ? "" : " \"" + name + "\"");
}

Outcome Steps::run(std::uint32_t index) {
  const Step& step = parts_.job.step(index);
  KeeperLoop& loop = parts_.loop;
  StepRecord record{.index = index, .is_java = std::holds_alternative<JavaStep>(step.action)};
  auto started = Clock::now();
  const auto ran = result_of([&] {
    begin(record);
    started = Clock::now();
    return std::visit([&, this](const auto& action) { return this->execute(action, record); },
                      step.action);
  });
  loop.set_step_limit({});
  parts_.output.collect();
  loop.check_limits();
  if (loop.interruption() || is_late_ || !ran) {
    loop.end_processes();
  }
  record.exit_code =
      ran && ran.value() ? parts_.processes.step_status().value_or(exit_fault) : exit_fault;
  record.duration = std::chrono::duration_cast<Duration>(Clock::now() - started);
  record.log_to = parts_.output.next_line();
  record.log_from = record.log_from == ByteOffset{} ? record.log_to : record.log_from;
  parts_.progress.steps.push_back(record);
  parts_.progress.current.reset();
  const std::string title = title_of(index);
  if (loop.interruption()) {
    return *loop.interruption();
  }
  if (!ran) {
    return Outcome::fault(
        parts_.output.masked(fmt::format("{} could not run: {}", title, ran.error().what())));
  }
  if (is_late_) {
    return Outcome::timeout(
        fmt::format("{} timed out after {}", title, describe_duration(step.timeout.value())));
  }
  if (record.exit_code != 0) {
    return {BuildResult::failure, record.exit_code,
            fmt::format("{} exited with {}", title, record.exit_code)};
  }
  return {};
}

void Steps::begin(StepRecord& record) {
  const std::uint32_t index = record.index;
  const Step& step = parts_.job.step(index);
  is_late_ = false;
  if (!std::holds_alternative<GitStep>(step.action)) {
    end_preparations();
    supplies_.need_container();
  }
  record.log_from = parts_.output.next_line();
  if (!parts_.output.passed_limit()) {
    parts_.output.say(
        fmt::format("Starting {} ({})", title_of(index),
                    std::visit([](const auto& action) { return kind_of(action); }, step.action)));
  }
  fs::create_directory(parts_.folder.step(index));
  parts_.progress.current = index;
  publish();
  parts_.loop.set_step_limit(step.timeout);
}

BuildProcesses::Place Steps::place_of(std::uint32_t index) const {
  using enum BuildProcesses::Place;
  const auto* git = std::get_if<GitStep>(&parts_.job.step(index).action);
  return git == nullptr ? innermost : git->is_source ? online_sandbox : sandbox;
}

Environment Steps::environment(std::uint32_t index) const {
  if (place_of(index) == BuildProcesses::Place::online_sandbox) {
    return Checkout::environment_of_source(parts_.plan.assignment.secrets);
  }
  const KeeperProgress& progress = parts_.progress;
  const auto result = progress.outcome ? std::optional(progress.outcome->result) : std::nullopt;
  const std::optional<Container>& container = parts_.processes.container();
  const bool is_in_image = container && place_of(index) == BuildProcesses::Place::innermost;
  return step_environment(is_in_image ? container->environment() : inherited_environment(),
                          parts_.plan, parts_.job, progress.steps, result,
                          parts_.job.step(index).environment);
}

/// Relative to the workspace.
fs::path Steps::folder_of(std::uint32_t index) const {
  const std::string& folder = parts_.job.step(index).folder;
  return folder.empty() ? fs::path() : folder_below_workspace(folder, environment(index));
}

void Steps::wait_until(const std::function<bool()>& condition) {
  KeeperLoop& loop = parts_.loop;
  loop.wait_until([&] {
    if (condition() || loop.interruption()) {
      return true;
    }
    is_late_ = loop.is_step_overdue();
    return is_late_;
  });
}

bool Steps::run_command(const std::vector<std::string>& arguments, std::uint32_t index) {
  if (parts_.loop.interruption() || is_late_) {
    return false;
  }
  const fs::path folder = parts_.plan.workspace / folder_of(index);
  Environment variables = environment(index);
  if (folder != parts_.plan.workspace) {
    variables["PWD"] = folder.string();
  }
  supplies_.prepare(variables);
  const File sink = parts_.output.open_sink();
  const auto prepare = [&] {
    fs::create_directories(folder);  // An earlier step may even have removed the workspace.
    supplies_.prepare_files(variables);
  };
  BuildProcesses& processes = parts_.processes;
  const auto run_to_its_end = [&](const Command& command, const std::function<void()>& first,
                                  BuildProcesses::Place place) {
    processes.start_step(command, first, place);
    wait_until([&] { return processes.step_status().has_value(); });
    return processes.step_status() == 0 && !parts_.loop.interruption();
  };
  const Command command{.arguments = arguments,
                        .environment = variables,
                        .folder = folder,
                        .output = sink.fd(),
                        .errors = sink.fd()};
  if (place_of(index) != BuildProcesses::Place::innermost || !processes.container()) {
    run_to_its_end(command, prepare, place_of(index));
  } else if (run_to_its_end({.arguments = {"/bin/true"}, .errors = sink.fd()}, prepare,
                            BuildProcesses::Place::sandbox)) {
    run_to_its_end(
        command, [] {}, place_of(index));
  }
  return true;
}

bool Steps::execute(const ShellStep& step, StepRecord& record) {
  const fs::path file = parts_.folder.step(record.index) / "script";
  std::string script = step.script;
  for (const auto& [name, folder] : tool_variables(parts_.plan)) {  // No shell could expand these.
    boost::replace_all(script, "${" + name + "}", folder);
  }
  File(file, O_WRONLY | O_CREAT | O_TRUNC, 0700).write(script);
  std::vector<std::string> arguments = interpreter_of(script);
  arguments.push_back(file.string());
  return run_command(arguments, record.index);
}

/// The agent's class-cache decides the command, and may be away for now.
bool Steps::execute(const JavaStep&, StepRecord& record) {
  const auto answer = parts_.loop.await_answer(parts_.folder.launch(record.index),
                                               parts_.folder.refusal(record.index));
  if (!answer) {
    return false;
  }
  JavaLaunch launch = parse_java_launch(*answer);
  for (std::string& argument : launch.command) {
    argument = with_secrets(argument, parts_.plan.assignment.secrets);
  }
  parts_.loop.guard(launch);
  return run_command(launch.command, record.index);
}

/// Stages that check out at the same time each propose their commit, and the master takes the
/// first.
bool Steps::execute(const GitStep& step, StepRecord& record) {
  const Plan& plan = parts_.plan;
  const Checkout checkout(step, expansions(plan, environment(record.index)),
                          plan.assignment.secrets, parts_.folder.step(record.index) / "script",
                          parts_.folder.checkout());
  const auto has_succeeded = [&] {
    return parts_.processes.step_status() == 0 && !parts_.loop.interruption();
  };
  const std::optional<File> turn = await_turn_at_git();
  std::optional<std::string> agreed =
      step.is_source ? step.ref + " " + plan.assignment.parameters.at("GIT_BRANCH")
                     : agreed_commit(checkout.key({}));
  if (!run_command(checkout.command(agreed), record.index)) {
    return false;
  }
  if (has_succeeded() && !agreed) {
    const std::string own = checkout.result();
    const std::string key = checkout.key(own);
    parts_.progress.commits[key] = own;
    agreed = agreed_commit(key);
    if (!agreed && !plan.assignment.name.stage.empty()) {
      publish();
      wait_until([&] { return (agreed = agreed_commit(key)).has_value(); });
    }
    if (agreed && agreed != own) {
      parts_.output.collect();
      parts_.output.say("The ref has moved since the build first checked it out, so going back");
      run_command(checkout.command(agreed), record.index);
    }
  }
  if (has_succeeded()) {
    std::istringstream(agreed.value_or(checkout.result())) >> record.commit >> record.branch;
  }
  return true;
}

/// Stages that share a workspace would wreck each other's clone.
std::optional<File> Steps::await_turn_at_git() {
  if (parts_.plan.assignment.workspace.slot == 0) {
    return std::nullopt;
  }
  File lock(temporary_folder_of(parts_.plan.workspace), O_RDONLY | O_DIRECTORY);
  while (!lock.try_lock() && !parts_.loop.interruption() && !is_late_) {
    parts_.loop.wait(std::chrono::milliseconds(20));
    is_late_ = parts_.loop.is_step_overdue();
  }
  return lock;
}

std::optional<std::string> Steps::agreed_commit(const std::string& key) const {
  Variables commits = parts_.folder.read_commits();
  commits.insert(parts_.plan.assignment.commits.begin(), parts_.plan.assignment.commits.end());
  return commits.contains(key) ? std::optional(commits[key]) : std::nullopt;
}

void Steps::publish() {
  parts_.folder.write_progress(parts_.progress);
  parts_.loop.wake_agent(wake_for_progress);
}

}  // namespace drover
