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

void finish(Sql& sql, BuildRecord& build, Outcome outcome) {
  build.state = BuildState::finished;
  build.outcome = std::move(outcome);
  build.finished_at = std::max(wall_clock(), build.started_at.value_or(build.queued_at));
  build.log.durable = std::max(build.log.durable, ByteOffset{opening_line(build.name).size()});
  update_build(sql, build);
}

/// If the clock has been set since the build began, its earlier times are set likewise.
void follow_clock(Sql& sql, BuildRecord& build, const SteadyStart& began) {
  if (!began || !build.started_at) {
    return;
  }
  const auto took = std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - *began);
  if (const Duration leap = wall_clock() - took - *build.started_at;
      std::chrono::abs(leap) > std::chrono::seconds(1)) {
    *build.started_at += leap;
    sql.run("UPDATE builds SET queued_at = queued_at + ? WHERE id = ?", {leap, build.id});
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

QueuedBuild queued(const BuildRecord& build) { return {build.id, build.name, build.labels}; }

std::string retry_cause(const BuildName& lost) {
  return fmt::format("retry of lost build {}", lost.number);
}

std::string after_cause(const BuildName& success) { return "after " + success.text(); }

std::vector<QueuedBuild> queued_sequels(Sql& sql, const BuildName& build) {
  return sql.all(
      "SELECT id FROM builds INDEXED BY queued_builds "
      "WHERE state = 'queued' AND (cause = ? OR (cause = ? AND job = ?))",
      {after_cause(build), retry_cause(build), build.job},
      [&](Row& row) { return queued(find_build(sql, row.number<BuildId>()).value()); });
}

std::optional<QueuedBuild> queue_retry(Sql& sql, const BuildRecord& lost) {
  if (!lost.cancelled_by.empty() ||
      lost.retries >= parse_definition(get_definition(sql, lost.definition)).retries_when_lost) {
    return std::nullopt;
  }
  const BuildRecord retry{.name = {lost.name.job},
                          .definition = lost.definition,
                          .parameters = lost.parameters,
                          .labels = lost.labels,
                          .cause = retry_cause(lost.name),
                          .retries = lost.retries + 1,
                          .tools = lost.tools,
                          .log = {lost.log.policy},
                          .queued_at = wall_clock()};
  return queued(insert_build(sql, retry, ""));
}

/// Nothing about a dependent may keep the result from being stored. So one that lacks a secret or a
/// tool is queued all the same, and its own build says so.
std::vector<QueuedBuild> queue_dependents(Sql& sql, const BuildName& success,
                                          LogPolicy default_policy) {
  std::vector<QueuedBuild> builds;
  for (const std::string& name : dependents_of(sql, success.job)) {
    if (sql.number("SELECT count(*) FROM builds INDEXED BY queued_builds WHERE state = 'queued' "
                   "AND job = ?",
                   {name}) >= backlog_limit) {
      report_warning("{} starts no build of {}, which has {} queued already", success.text(), name,
                     backlog_limit);
      continue;
    }
    const Job job = get_job(sql, name).job;
    const BuildRecord build{.name = {name},
                            .definition = current_definition(sql, name),
                            .parameters = job.parameters,
                            .labels = job.labels,
                            .cause = after_cause(success),
                            .tools = current_tools(sql, job),
                            .log = {job.log_policy.value_or(default_policy)},
                            .queued_at = wall_clock()};
    builds.push_back(queued(insert_build(sql, build, "")));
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
                          .labels = labels_for(record.job, submission),
                          .cause = submission.cause,
                          .tools = require_tools(sql, record.job),
                          .log = {record.job.log_policy.value_or(default_policy)},
                          .queued_at = wall_clock()};
  return {insert_build(sql, build, submission.idempotency_key), rules_of(record), true};
}

Start start_build(Sql& sql, const Placement& placement, const fs::path& home) {
  std::optional<BuildRecord> build = find_build(sql, placement.id);
  if (!build) {
    return {};
  }
  if (build->state == BuildState::finished) {
    return build->started_at ? Start{.has_run = true, .sequels = queued_sequels(sql, build->name)}
                             : Start{};
  }
  const bool is_first = build->state == BuildState::queued;
  if (is_first) {
    build->state = BuildState::running;
    build->agent = placement.agent;
    build->ledger = placement.ledger;
    build->started_at = wall_clock();
    update_build(sql, *build);
    sql.run("UPDATE builds SET agent_key = ? WHERE id = ?", {placement.fingerprint, placement.id});
  } else if (build->agent != placement.agent) {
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

std::optional<QueuedBuild> requeue_build(Sql& sql, BuildId id) {
  BuildRecord build = find_build(sql, id).value();
  build.state = BuildState::queued;
  build.agent.clear();
  build.ledger.clear();
  build.started_at.reset();
  if (!build.cancelled_by.empty()) {
    finish_unstarted(sql, build);
    return std::nullopt;
  }
  update_build(sql, build);
  return queued(build);
}

std::vector<QueuedBuild> finish_build(Sql& sql, BuildId id, const Ending& ending,
                                      LogPolicy default_policy) {
  std::optional<BuildRecord> build = find_build(sql, id);
  if (!build || build->state == BuildState::finished) {
    return {};
  }
  Outcome outcome = ending.outcome;
  const auto retry = outcome.result == BuildResult::lost ? queue_retry(sql, *build) : std::nullopt;
  if (retry) {
    outcome.why += fmt::format("; build {} repeats it", retry->name.number);
  }
  build->steps = ending.steps;
  build->fetched = ending.fetched;
  build->log = ending.log;
  if (ending.artifact_bytes > 0) {
    sql.run("UPDATE builds SET artifact_bytes = ? WHERE id = ?", {ending.artifact_bytes, id});
  }
  follow_clock(sql, *build, ending.began);
  finish(sql, *build, outcome);
  // In the same change, so that no crash can give a disposable agent a second build.
  delete_disposable_agent(sql, id);
  if (outcome.result == BuildResult::success) {
    return queue_dependents(sql, build->name, default_policy);
  }
  return retry ? std::vector{*retry} : std::vector<QueuedBuild>();
}

}  // namespace drover
