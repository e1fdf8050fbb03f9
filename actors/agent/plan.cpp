#include "actors/agent/plan.hpp"

#include <fmt/format.h>

#include <ranges>

#include "actors/agent/cache/tool_folder.hpp"
#include "actors/agent/workspaces.hpp"
#include "config/jobs/job_file.hpp"
#include "config/rules.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

void overlay(Environment& environment, const Variables& variables) {
  for (const auto& [name, value] : variables) {
    environment[name] = value;
  }
}

void overlay_expanded(const Plan& plan, Environment& environment, const Variables& variables) {
  const Variables known = variables.empty() ? Variables() : expansions(plan, environment);
  for (const auto& [name, value] : variables) {
    environment[name] = expand_variables(value, known);
  }
}

/// Puts in front those that aren't on it yet.
void put_tools_on_path(const Plan& plan, Environment& environment) {
  for (const ToolVersion& tool : std::views::reverse(plan.assignment.tools)) {
    std::string& path =
        environment.try_emplace("PATH", "/usr/local/bin:/usr/bin:/bin").first->second;
    const std::string bin = (tool_folder_in(plan.cache, tool) / "bin").string() + ":";
    if ((":" + path + ":").find(":" + bin) == std::string::npos) {
      path.insert(0, bin);
    }
  }
}

void add_tools(const Plan& plan, Environment& environment) {
  put_tools_on_path(plan, environment);
  for (const ToolVersion& tool : std::views::reverse(plan.assignment.tools)) {
    for (const auto& [name, below] : tool.homes) {
      environment[name] = (tool_folder_in(plan.cache, tool) / below).string();
    }
  }
}

}  // namespace

Job work_of(const Plan& plan) {
  Job job = parse_definition(plan.assignment.definition);
  job.sandbox =
      std::max(job.sandbox, plan.is_always_sandboxed ? Confinement::sandbox : Confinement::none);
  job.leave_running = job.leave_running && !job.is_confined();
  return job;
}

Variables build_variables(const Plan& plan) {
  const auto [job, number] = plan.assignment.name.build();
  const std::string job_url = fmt::format("{}/job/{}/", plan.assignment.master_url, job);
  std::vector<std::string> labels = plan.labels;
  labels.push_back(plan.agent);
  return {{"CI", "true"},
          {"BUILD_NUMBER", std::to_string(number)},
          {"BUILD_ID", std::to_string(number)},
          {"BUILD_TAG", fmt::format("drover-{}-{}", job, number)},
          {"BUILD_URL", fmt::format("{}{}/", job_url, number)},
          {"JOB_NAME", job},
          {"JOB_URL", job_url},
          {"NODE_NAME", plan.agent},
          {"NODE_LABELS", fmt::format("{}", fmt::join(labels, " "))},
          {"EXECUTOR_NUMBER", std::to_string(plan.executor)},
          {"WORKSPACE", plan.workspace.string()},
          {"WORKSPACE_TMP",
           (plan.is_of_old_keeper ? old_temporary_folder_of : temporary_folder_of)(plan.workspace)
               .string()},
          {"PWD", plan.workspace.string()}};
}

Variables tool_variables(const Plan& plan) {
  Variables folders;
  for (const ToolVersion& tool : plan.assignment.tools) {
    folders[tool_variable(tool.name)] = tool_folder_in(plan.cache, tool).string();
  }
  return folders;
}

Variables expansions(const Plan& plan, Environment environment) {
  overlay(environment, tool_variables(plan));
  return environment;
}

Environment step_environment(Environment base, const Plan& plan, const Job& job,
                             const std::vector<StepRecord>& earlier,
                             std::optional<BuildResult> result, const Variables& of_step) {
  Environment environment = std::move(base);
  overlay(environment, build_variables(plan));
  if (job.sandbox != Confinement::none) {  // Its /tmp is in memory.
    environment["TMPDIR"] = environment.at("WORKSPACE_TMP");
  }
  add_tools(plan, environment);
  for (const StepRecord& step : earlier) {
    if (!step.commit.empty()) {
      overlay(environment, {{"GIT_COMMIT", step.commit}, {"GIT_BRANCH", step.branch}});
    }
  }
  if (!plan.assignment.name.stage.empty()) {
    environment["STAGE_OUTPUT"] = plan.output_file.string();
  }
  if (result) {
    environment["BUILD_RESULT"] = name_of(*result);
  }
  overlay(environment, plan.assignment.parameters);
  overlay(environment, plan.assignment.secrets);
  environment.erase(source_secret);
  overlay_expanded(plan, environment, job.environment);
  overlay(environment, plan.assignment.parameters);
  overlay_expanded(plan, environment, of_step);
  put_tools_on_path(plan, environment);  // The job may have set a PATH of its own.
  return environment;
}

fs::path folder_below_workspace(const std::string& folder, const Environment& environment) {
  fs::path path = expand_variables(folder, environment);
  if (path.is_absolute() || std::count(path.begin(), path.end(), "..") > 0) {
    throw Error(Error::Kind::invalid, "the folder of a step must be below the workspace");
  }
  return path;
}

Variables identifying_variables(const Plan& plan) {
  Variables variables = build_variables(plan);
  variables["STAGE_OUTPUT"] = plan.output_file.string();
  return variables;
}

}  // namespace drover
