// All that a keeper needs to run one attempt, and the environment that its steps get.
#pragma once

#include <optional>
#include <string>

#include "actors/platform/process.hpp"
#include "config/settings/agent_settings.hpp"
#include "messages/assignment.hpp"

namespace drover {

struct Plan {
  Assignment assignment;
  std::string agent;
  std::vector<std::string> labels;
  std::uint32_t executor = 0;
  fs::path workspace;
  std::uint64_t spool_limit = 0;
  std::uint64_t open_file_limit = 0;  ///< The one that the agent was started with.
  fs::path cache;
  fs::path output_file;
  bool is_of_old_keeper = false;  ///< An agent of protocol 2 started the build.
  bool is_always_sandboxed = false;
  std::vector<fs::path> sandbox_paths;
};

/// The attempt's work, in the sandbox that the agent may insist on.
Job work_of(const Plan& plan);

/// The variables that name the build and its place, under Jenkins's names.
Variables build_variables(const Plan& plan);
/// The same, with one that tells the attempt's processes from those of stages in the same
/// workspace.
Variables identifying_variables(const Plan& plan);

/// The folder of each of the build's tools, under the name that ${...} takes for it.
Variables tool_variables(const Plan& plan);
/// All that ${...} can name in a step that has this environment.
Variables expansions(const Plan& plan, Environment environment);

/// `base` is the machine's or the image's. `earlier` are the steps that have ended. `result` is set
/// for the `finally` steps.
Environment step_environment(Environment base, const Plan& plan, const Job& job,
                             const std::vector<StepRecord>& earlier,
                             std::optional<BuildResult> result, const Variables& of_step = {});

/// A step's folder with its variables expanded. Throws Error if they make it lead elsewhere.
fs::path folder_below_workspace(const std::string& folder, const Environment& environment);

}  // namespace drover
