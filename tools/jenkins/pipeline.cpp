#include "tools/jenkins/pipeline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/jenkins/history.hpp"

namespace drover::jenkins {
namespace {

std::string job_path(const std::string& job, const std::string& prefix) {
  return fmt::format("{}/job/{}/", prefix, percent_encode(job));
}

std::string build_path(const BuildName& build, const std::string& prefix) {
  return fmt::format("{}{}/", job_path(build.job, prefix), build.number);
}

Object link(const std::string& path) { return {"", {{"href", path}}}; }

std::int64_t time_between(Timestamp from, Timestamp to) {
  return std::max(to - from, Duration()).count();
}

std::string ended_status(std::string_view result) {
  return result == "FAILURE"     ? "FAILED"
         : result == "NOT_BUILT" ? "NOT_EXECUTED"
                                 : std::string(result);
}

std::string status_of(const StageView& stage) {
  if (stage.state != StageState::finished) {
    return stage.question.empty() ? "IN_PROGRESS" : "PAUSED_PENDING_INPUT";
  }
  return ended_status(stage.result ? result_name(*stage.result) : "NOT_BUILT");
}

/// As in Jenkins, a stage begins when it is reached, and its time includes its waits.
Object stage_of(const BuildRecord& build, std::size_t index, Timestamp now) {
  const StageView& stage = build.stages[index];
  const Timestamp reached = stage.ready_at.value_or(now);
  // One that was taken over from an earlier build ran before it was reached.
  const Timestamp start = std::min(reached, stage.started_at.value_or(reached));
  const auto approval = std::ranges::find(build.approvals, stage.name, &Approval::stage);
  const Timestamp answered = !stage.question.empty()             ? now
                             : approval != build.approvals.end() ? approval->at
                                                                 : start;
  const Timestamp end =
      stage.state == StageState::finished ? stage.finished_at.value_or(answered) : now;
  Object object{
      "",
      {{"id", std::to_string(index + 1)},
       {"name", stage.name},
       {"execNode", stage.attempts.empty() ? "" : build.attempts[stage.attempts.back()].agent},
       {"status", status_of(stage)},
       {"startTimeMillis", milliseconds(start)},
       {"durationMillis", time_between(start, end)},
       {"pauseDurationMillis", time_between(start, answered)}}};
  if (stage.result && !has_passed(*stage.result)) {
    const std::string type(name_of(*stage.result));
    object.brief.push_back({"error", Object{"", {{"message", stage.why}, {"type", type}}}});
  }
  return object;
}

}  // namespace

Object pipeline_job(const std::string& job, std::uint64_t run_count, const std::string& prefix) {
  const std::string path = job_path(job, prefix) + "wfapi/";
  return {
      "",
      {{"_links", Object{"", {{"self", link(path + "describe")}, {"runs", link(path + "runs")}}}},
       {"name", job},
       {"runCount", run_count}}};
}

Object pipeline_run(const BuildRecord& build, const std::string& prefix) {
  const std::string path = build_path(build.name, prefix) + "wfapi/";
  Object links{"", {{"self", link(path + "describe")}}};
  if (build.is_asking()) {
    links.brief.push_back({"pendingInputActions", link(path + "pendingInputActions")});
  }
  const Timestamp now = build.finished_at.value_or(wall_clock());
  const Timestamp start = build.started_at.value_or(build.queued_at);
  List stages;
  for (std::size_t index = 0; index < build.stages.size(); ++index) {
    if (build.stages[index].ready_at) {
      stages.emplace_back(stage_of(build, index, now));
    }
  }
  return {"",
          {{"_links", std::move(links)},
           {"id", std::to_string(build.name.number)},
           {"name", fmt::format("#{}", build.name.number)},
           {"status", build.outcome       ? ended_status(result_name(build))
                      : build.is_asking() ? "PAUSED_PENDING_INPUT"
                                          : "IN_PROGRESS"},
           {"startTimeMillis", milliseconds(start)},
           {"endTimeMillis", milliseconds(now)},
           {"durationMillis", time_between(start, now)},
           {"queueDurationMillis", time_between(build.queued_at, start)},
           {"stages", std::move(stages)}}};
}

List pending_inputs(const BuildRecord& build, const std::string& prefix) {
  List inputs;
  for (const StageView& stage : build.stages) {
    if (!stage.question.empty()) {
      const std::string path =
          build_path(build.name, prefix) + "input/" + percent_encode(stage.name);
      inputs.emplace_back(Object{"",
                                 {{"id", stage.name},
                                  {"message", stage.question},
                                  {"inputs", List()},
                                  {"proceedText", "Proceed"},
                                  {"proceedUrl", path + "/proceedEmpty"},
                                  {"abortUrl", path + "/abort"}}});
    }
  }
  return inputs;
}

}  // namespace drover::jenkins
