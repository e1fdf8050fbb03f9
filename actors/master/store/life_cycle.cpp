#include "actors/master/store/life_cycle.hpp"

#include <fmt/core.h>

#include "actors/master/store/agent_table.hpp"
#include "actors/master/store/build_table.hpp"
#include "actors/master/store/job_table.hpp"
#include "actors/master/store/mirror_table.hpp"
#include "actors/master/store/secret_table.hpp"
#include "actors/master/store/tool_table.hpp"
#include "actors/master/store/trigger_table.hpp"
#include "actors/platform/diagnostics.hpp"
#include "config/job_file.hpp"
#include "config/labels.hpp"
#include "config/rules.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

/// Past this many queued builds of a job, successes upstream add no more.
constexpr std::int64_t backlog_limit = 1000;

/// With its attempt.
void finish(Sql& sql, BuildRecord& build, Outcome outcome) {
  AttemptRecord& attempt = build.attempt;
  build.state = attempt.state = BuildState::finished;
  build.outcome = attempt.outcome = std::move(outcome);
  build.finished_at = std::max(wall_clock(), build.started_at.value_or(build.queued_at));
  attempt.log.durable = std::max(attempt.log.durable, ByteOffset{opening_line(build.name).size()});
  update_attempt(sql, attempt);
  update_build(sql, build);
}

/// If the clock has been set since the build began, its earlier times are set likewise.
void follow_clock(BuildRecord& build, const SteadyStart& began) {
  if (!began || !build.started_at) {
    return;
  }
  const auto took = std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - *began);
  if (const Duration leap = wall_clock() - took - *build.started_at;
      std::chrono::abs(leap) > std::chrono::seconds(1)) {
    *build.started_at += leap;
    build.queued_at += leap;
  }
}

void finish_unstarted(Sql& sql, BuildRecord& build) {
  finish(sql, build,
         Outcome::cancelled(fmt::format("cancelled by {} before it started", build.cancelled_by)));
}

/// A job's labels decide which agents see its secrets, so a submitter can only narrow them.
std::string labels_for(const Job& job, const Submission& submission) {
  const auto is_blank = [](const std::string& labels) {
    return labels.find_first_not_of(" \t\r\n") == std::string::npos;
  };
  if (job.secrets.empty() || is_blank(job.labels)) {
    return submission.labels.value_or(job.labels);
  }
  if (is_blank(submission.labels.value_or(""))) {
    return job.labels;
  }
  std::string both = fmt::format("({}) && ({})", job.labels, *submission.labels);
  LabelExpression::parse(both);  // Together they may pass a limit.
  return both;
}

std::vector<QueuedAttempt> queued_follow_ups(Sql& sql, const BuildName& build) {
  return sql.all(
      "SELECT id FROM builds INDEXED BY queued_builds "
      "WHERE state = 'queued' AND cause_job = ? AND cause_number = ?",
      {build.job, build.number},
      [&](Row& row) { return QueuedAttempt::of(find_build(sql, row.number<BuildId>()).value()); });
}

BuildRecord queue_repeat(Sql& sql, const BuildRecord& lost, Cause::Kind kind) {
  return insert_build(
      sql,
      {.name = {lost.name.job},
       .definition = lost.definition,
       .parameters = lost.parameters,
       .cause = {.kind = kind, .build = lost.name},
       .retries = lost.retries + (kind == Cause::Kind::retry ? 1 : 0),
       .tools = lost.tools,
       .queued_at = wall_clock(),
       .attempt = {.labels = lost.attempt.labels, .log = {lost.attempt.log.policy}}},
      "");
}

std::optional<QueuedAttempt> queue_retry(Sql& sql, const BuildRecord& lost) {
  if (!lost.cancelled_by.empty() ||
      lost.retries >= parse_definition(get_definition(sql, lost.definition)).retries_when_lost) {
    return std::nullopt;
  }
  return QueuedAttempt::of(queue_repeat(sql, lost, Cause::Kind::retry));
}

/// Nothing about a dependent may keep the result from being stored. So one that lacks a secret or a
/// tool is queued all the same, and its own build says so.
std::vector<QueuedAttempt> queue_dependents(Sql& sql, const BuildName& success,
                                            LogPolicy default_policy) {
  std::vector<QueuedAttempt> builds;
  for (const std::string& name : dependents_of(sql, success.job)) {
    if (sql.number("SELECT count(*) FROM builds INDEXED BY queued_builds WHERE state = 'queued' "
                   "AND job = ?",
                   {name}) >= backlog_limit) {
      report_warning("{} starts no build of {}, which has {} queued already", success.text(), name,
                     backlog_limit);
      continue;
    }
    const Job job = get_job(sql, name).job;
    const BuildRecord build{
        .name = {name},
        .definition = current_definition(sql, name),
        .parameters = job.parameters,

        .cause = {.kind = Cause::Kind::upstream, .build = success},
        .tools = current_tools(sql, job),
        .queued_at = wall_clock(),
        .attempt = {.labels = job.labels, .log = {job.log_policy.value_or(default_policy)}}};
    builds.push_back(QueuedAttempt::of(insert_build(sql, build, "")));
  }
  return builds;
}

}  // namespace

Acceptance accept_build(Sql& sql, const Submission& submission, LogPolicy default_policy) {
  if (auto earlier = find_build_by_key(sql, submission.job, submission.idempotency_key)) {
    return {std::move(*earlier)};
  }
  if (submission.definition) {
    put_job(sql, *submission.definition);
  }
  const JobRecord record = get_job(sql, submission.job);
  if (!record.enabled) {
    throw Error(Error::Kind::conflict,
                fmt::format("job \"{0}\" is disabled; `drover jobs enable {0}` lets it run again",
                            submission.job));
  }
  require_secrets(sql, record.job);
  require_mirrors(sql, record.job);
  const BuildRecord build{.name = {submission.job},
                          .definition = current_definition(sql, submission.job),
                          .parameters = fill_parameters(record.job, submission.parameters),

                          .cause = submission.cause,
                          .tools = require_tools(sql, record.job),
                          .queued_at = wall_clock(),
                          .attempt = {.labels = labels_for(record.job, submission),
                                      .log = {record.job.log_policy.value_or(default_policy)}}};
  return {insert_build(sql, build, submission.idempotency_key), rules_of(record), true};
}

Start start_attempt(Sql& sql, const Placement& placement, const fs::path& home) {
  std::optional<BuildRecord> build = find_build(sql, placement.id);
  if (!build) {
    return {};
  }
  AttemptRecord& attempt = build->attempt;
  if (attempt.state == BuildState::finished) {
    return {.has_run = !attempt.agent.empty()};
  }
  const bool is_first = attempt.state == BuildState::queued;
  if (is_first) {
    build->state = attempt.state = BuildState::running;
    build->started_at = wall_clock();
    attempt.agent = placement.agent;
    attempt.ledger = placement.ledger;
    update_attempt(sql, attempt);
    update_build(sql, *build);
    sql.run("UPDATE attempts SET agent_key = ? WHERE id = ?", {placement.fingerprint, attempt.id});
  } else if (attempt.agent != placement.agent) {
    return {};
  }
  Start start{build, get_definition(sql, build->definition), is_first};
  if (is_first) {
    start.began = std::chrono::steady_clock::now();
  }
  start.job = parse_definition(start.definition);
  start.secrets = open_secrets(sql, home, start.job.secrets);
  return start;
}

BuildRecord cancel_build(Sql& sql, const BuildName& name, const std::string& by) {
  BuildRecord build = get_build(sql, name.job, name.number);
  if (build.state == BuildState::finished) {
    throw Error(Error::Kind::conflict,
                fmt::format("build {} of {} has finished already", name.number, name.job));
  }
  if (build.cancelled_by.empty()) {
    build.cancelled_by = by.empty() ? "an operator" : by;
  }
  if (build.state == BuildState::queued) {
    finish_unstarted(sql, build);
  } else {
    update_build(sql, build);
  }
  return build;
}

std::optional<QueuedAttempt> requeue_attempt(Sql& sql, AttemptId id) {
  BuildRecord build = find_build(sql, id).value();
  build.state = build.attempt.state = BuildState::queued;
  build.started_at.reset();
  build.attempt.agent.clear();
  build.attempt.ledger.clear();
  if (!build.cancelled_by.empty()) {
    finish_unstarted(sql, build);
    return std::nullopt;
  }
  update_attempt(sql, build.attempt);
  update_build(sql, build);
  return QueuedAttempt::of(build);
}

void replace_after_restore(Sql& sql, AttemptId id) {
  BuildRecord build = find_build(sql, id).value();
  finish(sql, build,
         Outcome::lost(fmt::format(
             "it was queued when the backup was taken, and may have run since; build {} repeats it",
             queue_repeat(sql, build, Cause::Kind::restore).name.number)));
}

std::vector<QueuedAttempt> finish_attempt(Sql& sql, AttemptId id, const Ending& ending,
                                          LogPolicy default_policy) {
  std::optional<BuildRecord> build = find_build(sql, id);
  if (!build) {
    return {};
  }
  if (build->state == BuildState::finished) {
    return queued_follow_ups(sql, build->name);
  }
  Outcome outcome = ending.outcome;
  const auto retry = outcome.result == BuildResult::lost ? queue_retry(sql, *build) : std::nullopt;
  if (retry) {
    outcome.why += fmt::format("; build {} repeats it", retry->name.number);
  }
  build->attempt.steps = ending.steps;
  build->attempt.fetched = ending.fetched;
  build->attempt.log = ending.log;
  build->attempt.artifact_bytes = ending.artifact_bytes;
  follow_clock(*build, ending.began);
  finish(sql, *build, outcome);
  // In the same change, so that no crash can give a disposable agent a second build.
  delete_disposable_agent(sql, id);
  if (outcome.result == BuildResult::success) {
    return queue_dependents(sql, build->name, default_policy);
  }
  return retry ? std::vector{*retry} : std::vector<QueuedAttempt>();
}

}  // namespace drover
