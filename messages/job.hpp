// What a job file says. config/job_file.hpp reads and writes it.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "messages/class_path.hpp"
#include "messages/ids.hpp"
#include "messages/names.hpp"

namespace drover {

using Variables = std::map<std::string, std::string>;

enum class LogPolicy : std::uint8_t { durable, batched, staged };
constexpr auto names(LogPolicy) {
  return std::to_array<std::string_view>({"durable", "batched", "staged"});
}

struct ShellStep {
  std::string script;

  bool operator==(const ShellStep&) const = default;
};

struct JavaStep {
  std::vector<std::string> patterns;  ///< The class path as written; only a client opens these.
  ClassPath class_path;               ///< What the client found for them.
  std::string main;
  std::vector<std::string> options;
  std::vector<std::string> arguments;
  std::string home;    ///< The JVM's folder on the agent. Empty for $JAVA_HOME, then $PATH.
  bool stream = true;  ///< Whether the JVM may start before its jars have arrived.

  bool operator==(const JavaStep&) const = default;
};

struct GitStep {
  std::string url;
  std::string ref;          ///< A branch, a tag or a commit. Empty for the remote's HEAD.
  std::uint32_t depth = 0;  ///< 0 for all of the history.
  bool submodules = false;
  std::string folder;       ///< Below the workspace. Empty for the workspace itself.
  std::string credentials;  ///< The name of one of the job's secrets, or empty.

  bool operator==(const GitStep&) const = default;
};

using Step = std::variant<ShellStep, JavaStep, GitStep>;

/// What starts builds of a job, besides people.
struct Triggers {
  std::string cron;                ///< As Jenkins spells it. Empty for no schedule.
  std::string time_zone;           ///< As "Europe/Paris". Empty for the master's.
  std::vector<std::string> after;  ///< A success of any of these jobs starts a build.

  bool operator==(const Triggers&) const = default;
};

struct Retention {
  std::uint32_t builds = 200;
  std::optional<Duration> age;

  bool operator==(const Retention&) const = default;
};

struct Job {
  std::string name;
  std::string labels;  ///< A label expression. Empty for any agent.
  Variables parameters;
  Variables environment;
  std::vector<std::string> secrets;  ///< Their names.
  std::vector<std::string> tools;    ///< Their names, in the order of $PATH.
  std::vector<std::string> mirrors;  ///< Their names, in the order in which they are asked.
  std::optional<Duration> timeout;
  std::optional<LogPolicy> log_policy;  ///< The master's if unset.
  std::uint64_t log_limit = gibibyte;
  std::vector<Step> steps;
  std::vector<Step> finally;
  std::vector<std::string> artifacts;  ///< Globs, relative to the workspace.
  Triggers triggers;
  Retention keep;
  int priority = 0;                             ///< Higher goes first.
  std::optional<std::uint32_t> max_concurrent;  ///< Across the farm.
  std::uint32_t retries_when_lost = 0;
  bool clean = false;          ///< Start in an empty workspace.
  bool leave_running = false;  ///< Spare the processes that the steps leave behind.

  /// Steps are numbered from 0, through `steps` and then through `finally`.
  const Step& step(std::size_t index) const {
    return index < steps.size() ? steps[index] : finally.at(index - steps.size());
  }
  std::size_t step_count() const { return steps.size() + finally.size(); }

  /// Those of its java steps, in order.
  std::vector<ClassPath> class_paths() const {
    std::vector<ClassPath> found;
    for (std::size_t index = 0; index < step_count(); ++index) {
      if (const auto* java = std::get_if<JavaStep>(&step(index))) {
        found.push_back(java->class_path);
      }
    }
    return found;
  }

  bool operator==(const Job&) const = default;
};

}  // namespace drover
