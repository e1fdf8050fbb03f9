#include "actors/master/store/life_cycle.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/master/graph/course.hpp"
#include "actors/master/graph/rerun.hpp"
#include "actors/master/graph/stage_views.hpp"
#include "actors/master/store/dependents.hpp"
#include "actors/master/store/launch.hpp"
#include "actors/master/store/tables/agent_table.hpp"
#include "actors/master/store/tables/attempt_table.hpp"
#include "actors/master/store/tables/build_table.hpp"
#include "actors/master/store/tables/columns.hpp"
#include "actors/master/store/tables/job_table.hpp"
#include "actors/master/store/tables/mirror_table.hpp"
#include "actors/master/store/tables/outbox_table.hpp"
#include "actors/master/store/tables/reservation_table.hpp"
#include "actors/master/store/tables/secret_table.hpp"
#include "actors/master/store/tables/tool_table.hpp"
#include "actors/master/store/team_rules.hpp"
#include "config/labels.hpp"
#include "config/rules.hpp"
#include "messages/result.hpp"

namespace drover {

namespace {

/// A job's labels decide which agents see its secrets, so a submitter can only narrow them.
std::string labels_for(const Job& job, const Submission& submission) {
  const bool has_secrets =
      !job.all(&Work::secrets).empty() || (job.source && !job.source->credentials.empty());
  return has_secrets ? narrowed_labels(job.labels, submission.labels.value_or(""))
                     : submission.labels.value_or(job.labels);
}

/// Throws unless a job with a source comes with what its repository says, and no other has a ref.
void check_prepared(Sql& sql, const Job& job, const Submission& submission) {
  if (!job.source && !submission.ref.empty()) {
    throw Error(Error::Kind::invalid,
                fmt::format(R"(job "{}" has no "source", and so no refs)", job.name));
  }
  if (submission.prepared ? submission.prepared->made_from != current_definition(sql, job.name)
                          : job.source.has_value()) {
    throw Error(Error::Kind::unavailable,
                fmt::format("job \"{}\" has just changed; try again", job.name));
  }
}

JobRecord enabled_job(Sql& sql, const std::string& name) {
  JobRecord record = get_job(sql, name);
  if (!record.enabled) {
    throw Error(
        Error::Kind::conflict,
        fmt::format("job \"{0}\" is disabled; `drover jobs enable {0}` lets it run again", name));
  }
  return record;
}

BuildRecord unfinished(BuildRecord build) {
  if (build.state == BuildState::finished) {
    throw Error(Error::Kind::conflict, fmt::format("build {} of {} has finished already",
                                                   build.name.number, build.name.job));
  }
  return build;
}

/// A new build of the same thing.
BuildRecord repeat_of(const BuildRecord& earlier, Cause cause) {
  BuildRecord again{.name = {earlier.name.job},
                    .definition = earlier.definition,
                    .parameters = earlier.parameters,
                    .labels = earlier.labels,
                    .cause = std::move(cause),
                    .retries = earlier.retries,
                    .tools = earlier.tools,
                    .revision = earlier.revision,
                    .upstream = earlier.upstream};
  std::ranges::copy_if(earlier.approvals, std::back_inserter(again.approvals),
                       [](const Approval& given) { return given.stage == Approval::commit; });
  return again;
}

/// For a job without stages, whose `retry.lost` counts builds.
void repeat_if_asked(Sql& sql, BuildRecord& lost, LogPolicy default_policy) {
  if (lost.has_stages || !lost.cancelled_by.empty()) {
    return;
  }
  if (const GraphRef graph = graph_of(sql, lost.definition);
      lost.retries < graph->job().retries_when_lost) {
    BuildRecord repeat = repeat_of(lost, {.kind = Cause::Kind::retry, .build = lost.name});
    ++repeat.retries;
    repeat.commits = lost.cause.kind == Cause::Kind::rerun ? lost.commits : Variables();
    lost.outcome->why += fmt::format(
        "; build {} repeats it", launch(sql, {graph, repeat}, default_policy).build.name.number);
  }
}

/// For a build that has no actor, or whose actor will find it so.
void end_from_outside(Sql& sql, BuildRecord& build, const Outcome& outcome) {
  build.state = BuildState::finished;
  build.outcome = outcome;
  build.finished_at = std::max(wall_clock(), build.started_at.value_or(build.queued_at));
  for (AttemptRecord& attempt : build.attempts) {
    if (!attempt.outcome) {
      attempt.finish(build.name, outcome);
      save_attempt(sql, build.id, attempt);
    }
  }
  update_build(sql, build);
  report_end(sql, build);
}

}  // namespace

Acceptance accept_build(Sql& sql, const Submission& submission, LogPolicy default_policy) {
  check_name_is_free(sql, submission.job, submission.authors);  // Before a key can find a build.
  if (auto earlier = find_build_by_key(sql, submission.job, submission.idempotency_key)) {
    return {std::move(*earlier)};
  }
  if (submission.definition) {
    put_job(sql, *submission.definition, submission.cause.user, submission.authors);
  }
  JobRecord record = enabled_job(sql, submission.job);
  const JobRules rules = rules_of(record);
  check_prepared(sql, record.job, submission);
  DraftBuild draft = draft_build(sql, std::move(record.job), submission.cause, submission.prepared);
  const Job& job = draft.graph->job();
  require_secrets(sql, job);
  require_mirrors(sql, job);
  draft.build.parameters = fill_parameters(job, submission.parameters);
  draft.build.labels = labels_for(job, submission);
  draft.build.tools = require_tools(sql, job);
  Acceptance accepted = launch(sql, std::move(draft), default_policy, submission.idempotency_key);
  accepted.rules = rules;
  return accepted;
}

Acceptance accept_rerun(Sql& sql, const Rerun& request, LogPolicy default_policy) {
  if (auto earlier = find_build_by_key(sql, request.build.job, request.idempotency_key)) {
    return {std::move(*earlier)};
  }
  const JobRules rules = rules_of(enabled_job(sql, request.build.job));
  const BuildRecord earlier = get_build(sql, request.build.job, request.build.number);
  if (earlier.state != BuildState::finished) {
    throw Error(Error::Kind::conflict, fmt::format("{} is still {}; wait for it, or cancel it",
                                                   earlier.name.text(), name_of(earlier.state)));
  }
  if (const auto giver = input_build_of(earlier.upstream); giver && !find_build(sql, *giver)) {
    throw Error(Error::Kind::conflict,
                fmt::format("{} took the artifacts of {}, which is no longer kept",
                            earlier.name.text(), earlier.upstream->build.name.text()));
  }
  const GraphRef graph = graph_of(sql, earlier.definition);
  check_still_of_team(sql, graph->job());
  BuildRecord again = repeat_of(earlier, {Cause::Kind::rerun, request.by, earlier.name});
  again.retries = 0;
  again.commits = earlier.commits;
  again.tools = current_tools(sql, graph->job());
  for (const ToolVersion& kept : request.tools) {
    std::erase_if(again.tools, [&](const ToolVersion& tool) { return tool.name == kept.name; });
    again.tools.push_back(kept);
  }
  take_over(Standings(*graph, earlier), request, again);
  Acceptance accepted =
      launch(sql, {graph, std::move(again)}, default_policy, request.idempotency_key);
  accepted.rules = rules;
  return accepted;
}

BuildRecord cancel_build(Sql& sql, const BuildName& name, const std::string& by) {
  BuildRecord build = unfinished(get_build(sql, name.job, name.number));
  if (build.cancelled_by.empty()) {
    build.cancelled_by = by.empty() ? "an operator" : by;
    sql.run("UPDATE builds SET cancelled_by = ? WHERE id = ?", {build.cancelled_by, build.id});
  }
  const auto may_have_begun = [&](const AttemptRecord& own) { return is_reserved(sql, own.id); };
  if (build.state == BuildState::queued && std::ranges::none_of(build.attempts, may_have_begun)) {
    end_from_outside(sql, build, stopped_by(build.cancelled_by));
  }
  return build;
}

BuildName answer_stages(Sql& sql, BuildId id, const std::vector<Approval>& approvals) {
  const auto found = find_build(sql, id);
  if (!found) {
    throw Error(Error::Kind::not_found, "the build is no longer kept");
  }
  for (const Approval& earlier : unfinished(*found).approvals) {
    if (std::ranges::count(approvals, earlier.stage, &Approval::stage) > 0) {
      throw Error(
          Error::Kind::conflict,
          fmt::format("{} has just {} {}", earlier.by, earlier.is_given ? "approved" : "rejected",
                      earlier.stage == Approval::commit ? "its commit" : "stage " + earlier.stage));
    }
  }
  add_approvals(sql, id, approvals);
  return found->name;
}

Saved save_build(Sql& sql, BuildRecord change, LogPolicy default_policy) {
  if (!is_unfinished(sql, change.id)) {
    return {.was_finished = true, .follow_ups = queued_follow_ups(sql, change.name)};
  }
  for (AttemptRecord& attempt : change.attempts) {
    save_attempt(sql, change.id, attempt);
    if (attempt.heir_of &&
        !put_reservation(sql, Placement::after(change, find_attempt(sql, *attempt.heir_of).value(),
                                               attempt.id))) {
      attempt.heir_of.reset();
    }
    // In the same change, so that no crash can give a disposable agent a second build.
    if (attempt.outcome && !attempt.agent.empty() && attempt.workspace_slot == 0) {
      delete_disposable_agent(sql, attempt.agent, attempt.agent_key);
    }
  }
  if (!change.outcome) {
    update_build(sql, change);
    return {.attempts = std::move(change.attempts)};
  }
  report_end(sql, change);  // Before a repeat reports that it is queued.
  const BuildResult result = change.outcome->result;
  if (result == BuildResult::lost) {
    repeat_if_asked(sql, change, default_policy);
  }
  update_build(sql, change);
  if (const auto shared =
          change.has_stages ? placement_in_shared_workspace(sql, change.id) : std::nullopt) {
    delete_disposable_agent(sql, shared->agent, shared->fingerprint);
  }
  const bool has_follow_ups = result == BuildResult::success
                                  ? queue_dependents(sql, change, default_policy)
                                  : result == BuildResult::lost;
  return {
      .attempts = std::move(change.attempts),
      .follow_ups = has_follow_ups ? queued_follow_ups(sql, change.name) : std::vector<Enqueue>()};
}

void start_reserved(Sql& sql, LogPolicy default_policy) {
  for (const Placement& placement : list_reservations(sql)) {
    const BuildRecord build = find_build(sql, placement.build).value();
    Course course(graph_of(sql, build.definition), build, default_policy);
    course.start(placement);
    save_build(sql, course.take_change().value(), default_policy);
  }
}

void end_after_restore(Sql& sql, BuildId id) {
  BuildRecord build = find_build(sql, id).value();
  const LogPolicy policy = build.log().policy;
  if (build.state == BuildState::running) {
    build.outcome = Outcome::lost("it was running when the backup was taken");
    repeat_if_asked(sql, build, policy);
  } else {
    BuildRecord repeat = repeat_of(build, {.kind = Cause::Kind::restore, .build = build.name});
    repeat.commits = build.commits;
    std::ranges::copy_if(
        build.attempts, std::back_inserter(repeat.attempts),
        [](const AttemptRecord& attempt) { return attempt.reused_from.has_value(); });
    build.outcome = Outcome::lost(fmt::format(
        "it was queued when the backup was taken, and may have run since; build {} repeats it",
        launch(sql, {graph_of(sql, build.definition), repeat}, policy).build.name.number));
  }
  for (const AttemptRecord& attempt : build.attempts) {
    if (!attempt.reused_from) {
      delete_disposable_agent(sql, attempt.agent, attempt.agent_key);
    }
  }
  end_from_outside(sql, build, Outcome(*build.outcome));
}

}  // namespace drover
