#include "actors/agent/plan.hpp"

#include <fmt/format.h>

#include "actors/agent/workspaces.hpp"
#include "config/rules.hpp"

namespace drover {
namespace {

void overlay(Environment& environment, const Variables& variables) {
  for (const auto& [name, value] : variables) {
    environment[name] = value;
  }
}

}  // namespace

Environment inherited_environment() {
  Environment environment = current_environment();
  std::erase_if(environment, [](const auto& entry) { return entry.first.starts_with("DROVER_"); });
  return environment;
}

Variables build_variables(const Plan& plan) {
  const auto& [job, number] = plan.assignment.name;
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
          {"WORKSPACE_TMP", temporary_folder_of(plan.workspace).string()},
          {"PWD", plan.workspace.string()}};
}

Environment step_environment(const Plan& plan, const Job& job,
                             const std::vector<StepRecord>& earlier,
                             std::optional<BuildResult> result) {
  Environment environment = inherited_environment();
  overlay(environment, build_variables(plan));
  for (const StepRecord& step : earlier) {
    if (!step.commit.empty()) {
      overlay(environment, {{"GIT_COMMIT", step.commit}, {"GIT_BRANCH", step.branch}});
    }
  }
  if (result) {
    environment["BUILD_RESULT"] = name_of(*result);
  }
  overlay(environment, plan.assignment.parameters);
  overlay(environment, plan.assignment.secrets);
  Variables own = job.environment;
  for (auto& [name, value] : own) {
    value = expand_variables(value, environment);
  }
  overlay(environment, own);
  overlay(environment, plan.assignment.parameters);
  return environment;
}

}  // namespace drover
