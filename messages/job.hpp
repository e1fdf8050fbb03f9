// What a job file says. config/jobs/job_file.hpp reads and writes it.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "messages/class_path.hpp"
#include "messages/ids.hpp"
#include "messages/names.hpp"
#include "messages/source.hpp"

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
  /// The master has added it, for the job's `source`. It gets the secret for that, and nothing that
  /// a job file could set.
  bool is_source = false;
  std::string merge_into;  ///< A commit, or empty.

  bool operator==(const GitStep&) const = default;
};

using Action = std::variant<ShellStep, JavaStep, GitStep>;

struct Step {
  Action action;
  std::string name;
  std::string folder;  ///< Where it runs, below the workspace. Empty for the workspace itself.
  Variables environment;
  std::optional<Duration> timeout;

  bool operator==(const Step&) const = default;
};

/// What starts builds of a job, besides people.
struct Triggers {
  std::string cron;          ///< As Jenkins spells it. Empty for no schedule.
  std::string time_zone;     ///< As "Europe/Paris". Empty for the master's.
  std::vector<After> after;  ///< A success of any of these jobs starts a build.

  bool operator==(const Triggers&) const = default;
};

struct Retention {
  std::uint32_t builds = 200;
  std::optional<Duration> age;

  bool operator==(const Retention&) const = default;
};

/// Each is stricter than the one before. An `offline` sandbox has no network but its mirrors.
enum class Confinement : std::uint8_t { none, sandbox, offline };

/// A container that runs beside the steps, such as a database.
struct Service {
  std::string name;
  std::string image;
  Variables environment;
  std::vector<std::string> command;  ///< Empty for the image's.
  std::string ready;                 ///< A script that succeeds once it serves, or empty.

  bool operator==(const Service&) const = default;
};

/// What an attempt does, and where it may: all of a job that has steps, or one of its stages.
struct Work {
  std::string labels;  ///< A label expression. Empty for any agent.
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
  std::vector<std::string> tests;      ///< The same, for JUnit XML files.
  bool allow_no_tests = false;
  std::uint32_t retries_when_failed = 0;
  std::uint32_t retries_when_lost = 0;
  bool clean = false;            ///< Start in an empty workspace.
  bool leave_running = false;    ///< Spare the processes that the steps leave behind.
  std::optional<bool> checkout;  ///< Of the job's source. Unset counts as true.
  Confinement sandbox = Confinement::none;
  std::string image;  ///< Empty for the agent's own system.
  std::vector<Service> services;

  /// Whether its steps see less than the agent does.
  bool is_confined() const { return sandbox != Confinement::none || !image.empty(); }

  /// Steps are numbered from 0, through `steps` and then through `finally`.
  const Step& step(std::size_t index) const {
    return index < steps.size() ? steps[index] : finally.at(index - steps.size());
  }
  std::size_t step_count() const { return steps.size() + finally.size(); }

  /// Those of its steps that are of one kind, in order.
  template <class Kind>
  std::vector<const Kind*> steps_of_kind() const {
    std::vector<const Kind*> found;
    for (std::size_t index = 0; index < step_count(); ++index) {
      if (const auto* action = std::get_if<Kind>(&step(index).action)) {
        found.push_back(action);
      }
    }
    return found;
  }

  bool operator==(const Work&) const = default;
};

enum class RunOn : std::uint8_t { success, failure, always };

constexpr auto names(RunOn) {
  return std::to_array<std::string_view>({"success", "failure", "always"});
}

/// One variable of a matrix.
struct Axis {
  std::string name;
  std::vector<std::string> values;

  bool operator==(const Axis&) const = default;
};

/// A stage as it is written. Its work has the job's defaults filled in.
struct Stage : Work {
  std::string name;
  std::set<std::string> own_keys;                  ///< Those of its work that are not defaults.
  std::optional<std::vector<std::string>> needs;   ///< Unset for the stage before it.
  std::optional<std::vector<std::string>> inputs;  ///< Unset for all that it needs.
  RunOn run_on = RunOn::success;
  std::string when;
  std::vector<Axis> matrix;
  std::vector<Variables> exclude;
  bool fail_fast = false;
  bool allow_failure = false;
  std::vector<std::string> outputs;
  std::string approval;
  std::string lock;

  bool operator==(const Stage&) const = default;
};

struct Parameter {
  std::string default_value;
  std::vector<std::string> choices;  ///< Empty for any text.
  std::string description;

  bool operator==(const Parameter&) const = default;
};

enum class WorkspaceMode : std::uint8_t { separate, shared };

constexpr auto names(WorkspaceMode) {
  return std::to_array<std::string_view>({"separate", "shared"});
}

/// With stages, its own work has no steps, and its timeout covers the whole build.
struct Job : Work {
  std::string name;
  std::string description;
  std::map<std::string, Parameter> parameters;
  std::vector<Stage> stages;
  bool fail_fast = false;
  WorkspaceMode workspace = WorkspaceMode::separate;
  std::string lock;
  Triggers triggers;
  std::optional<Source> source;
  std::vector<Notification> notify;
  Retention keep;
  int priority = 0;                             ///< Higher goes first.
  std::optional<std::uint32_t> max_concurrent;  ///< Across the farm.
  std::string team;                             ///< Empty if it is the farm's.

  Variables default_parameters() const;
  /// Its stages, or else itself.
  std::vector<const Work*> works() const;
  /// Itself, and its stages.
  std::vector<Work*> works_and_defaults();
  /// Each name that one of its works() lists, once: as in `all(&Work::tools)`.
  std::vector<std::string> all(std::vector<std::string> Work::*list) const;
  /// Those that every build needs. A stage that may be skipped says itself what it lacks.
  std::set<std::string> certain_secrets() const;
  /// Those that `source` and `notify` name.
  std::vector<std::string> secrets_of_master() const;
  /// Those and its steps', each by its secret_id().
  std::vector<std::string> all_secrets() const;
  /// Those of all its java steps, in order.
  std::vector<ClassPath> class_paths() const;

  bool operator==(const Job&) const = default;
};

}  // namespace drover
