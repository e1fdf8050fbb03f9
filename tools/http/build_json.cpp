// The API's spelling of builds and their stages.
#include "messages/build_json.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tools/http/json.hpp"

namespace drover::http {

namespace {

Json time_between(const std::optional<Timestamp>& from, const std::optional<Timestamp>& to) {
  return from && to ? Json(std::max(*to - *from, Duration()).count()) : Json();
}

Json json_of_log(const LogStatus& log, bool is_complete) {
  return {{"policy", name_of(log.policy)},
          {"bytes", to_number(log.readable)},
          {"durable_bytes", to_number(log.durable)},
          {"complete", is_complete},
          {"trouble", or_null(log.trouble)}};
}

bool has_complete_log(const AttemptRecord& attempt) {
  return attempt.outcome && (attempt.outcome->result != BuildResult::lost || !attempt.position);
}

Json tests_or_null(const TestCounts& tests) { return tests.total() > 0 ? json_of(tests) : Json(); }

Json json_of_attempt(const AttemptRecord& attempt) {
  const auto& outcome = attempt.outcome;
  return {{"attempt", attempt.number},
          {"state", name_of(attempt.state)},
          {"result", outcome ? Json(name_of(outcome->result)) : Json()},
          {"why", or_null(outcome ? outcome->why : attempt.waiting_for)},
          {"agent", or_null(attempt.agent)},
          {"started_at", time_of(attempt.started_at)},
          {"finished_at", time_of(attempt.finished_at)},
          {"log", attempt.position ? json_of_log(attempt.log, has_complete_log(attempt)) : Json()}};
}

Json source_of(const Revision* revision) {
  if (revision == nullptr) {
    return nullptr;
  }
  const auto& request = revision->pull_request;
  return {{"ref", revision->ref},
          {"name", short_name_of(revision->ref)},
          {"commit", revision->commit},
          {"pull_request", request ? Json(pull_request_in(revision->ref)) : Json()},
          {"target", or_null(request ? request->target : "")},
          {"fork", revision->is_from_fork()},
          {"trusted", revision->is_trusted}};
}

Json approval_of(const BuildRecord& build, const StageView& stage) {
  const auto found = std::ranges::find(build.approvals, stage.name, &Approval::stage);
  return found == build.approvals.end()
             ? Json()
             : Json{{"approved", found->is_given}, {"by", found->by}, {"at", time_of(found->at)}};
}

Json json_of_stage(const BuildRecord& build, const StageView& stage) {
  const AttemptRecord none{.number = 0};
  const AttemptRecord& last = stage.attempts.empty() ? none : build.attempts[stage.attempts.back()];
  const bool is_finished = stage.state == StageState::finished;
  const auto until = [&](const std::optional<Timestamp>& moment) {
    return moment || is_finished ? moment : wall_clock();
  };
  Json attempts = Json::array();
  for (const std::size_t index : stage.attempts) {
    attempts.push_back(json_of_attempt(build.attempts[index]));
  }
  return {{"name", stage.name},
          {"state", name_of(stage.state)},
          {"result", !is_finished   ? Json()
                     : stage.result ? Json(name_of(*stage.result))
                                    : Json("skipped")},
          {"exit_code", is_finished && last.outcome ? Json(last.outcome->exit_code) : Json()},
          {"why", or_null(stage.why)},
          {"agent", or_null(last.agent)},
          {"attempt", last.number},
          {"attempts", attempts},
          {"needs", stage.needs ? Json(*stage.needs) : Json::array()},
          {"matrix", stage.matrix},
          {"allow_failure", stage.may_fail},
          {"question", or_null(stage.question)},
          {"approval", approval_of(build, stage)},
          {"lock", or_null(last.lock)},
          {"outputs", last.outputs},
          {"reused_from", last.reused_from ? Json(*last.reused_from) : Json()},
          {"started_at", time_of(stage.started_at)},
          {"finished_at", time_of(stage.finished_at)},
          {"duration_ms", time_between(stage.started_at, until(stage.finished_at))},
          {"waited_ms",
           last.reused_from ? Json() : time_between(stage.ready_at, until(stage.started_at))},
          {"critical", stage.is_critical},
          {"tests", tests_or_null(last.tests)},
          {"artifact_bytes", last.artifact_bytes},
          {"fetched", last.fetched},
          {"steps", last.steps}};
}

}  // namespace

Json json_of(const std::vector<Change>& changes) {
  Json list = Json::array();
  for (const Change& change : changes) {
    list.push_back(
        {{"commit", change.commit}, {"author", change.author}, {"subject", change.subject}});
  }
  return list;
}

Json json_of(const TestCounts& tests) {
  return {{"total", tests.total()},
          {"passed", tests.passed},
          {"failed", tests.failed},
          {"skipped", tests.skipped},
          {"duration_ms", tests.duration.count()}};
}

Json json_of(const BuildRecord& build, WithStages with_stages) {
  Json tools = Json::array();
  for (const ToolVersion& tool : build.tools) {
    tools.push_back({{"name", tool.name}, {"sha256", tool.listing.hex()}});
  }
  Traffic fetched;
  bool is_log_complete = build.outcome.has_value();
  for (const AttemptRecord* attempt : build.logged_attempts()) {
    fetched = {fetched.round_trips + attempt->fetched.round_trips,
               fetched.bytes + attempt->fetched.bytes};
    is_log_complete = is_log_complete && has_complete_log(*attempt);
  }
  const auto& outcome = build.outcome;
  Json json{
      {"id", to_number(build.id)},
      {"job", build.name.job},
      {"number", build.name.number},
      {"state", name_of(build.state)},
      {"result", outcome ? Json(name_of(outcome->result)) : Json()},
      {"exit_code", outcome ? Json(outcome->exit_code) : Json()},
      {"agent", or_null(build.agent())},
      {"why", or_null(outcome ? outcome->why : build.waiting_for)},
      {"definition_sha256", build.definition.hex()},
      {"labels", build.labels},
      {"parameters", build.parameters},
      {"cause", build.cause.text()},
      {"cancelled_by", or_null(build.cancelled_by)},
      {"pinned", build.is_pinned},
      {"source", source_of(build.revision.get())},
      {"changes", json_of(build.revision ? build.revision->changes : std::vector<Change>())},
      {"asks_for_commit", !outcome && build.lacks_approval()},
      {"queued_at", time_of(build.queued_at)},
      {"started_at", time_of(build.started_at)},
      {"finished_at", time_of(build.finished_at)},
      {"duration_ms", time_between(build.started_at, build.finished_at)},
      {"log", json_of_log(build.log(), is_log_complete)},
      {"tools", tools},
      {"fetched", fetched},
      {"pipeline", build.has_stages},
      {"asks", build.is_asking()},
      {"tests", tests_or_null(build.tests())},
      {"steps", build.has_stages || build.attempts.empty() ? Json::array()
                                                           : Json(build.attempts.back().steps)}};
  if (with_stages == WithStages::yes) {
    Json& stages = json["stages"] = Json::array();
    for (const StageView& stage : build.stages) {
      stages.push_back(json_of_stage(build, stage));
    }
  }
  return json;
}

}  // namespace drover::http
