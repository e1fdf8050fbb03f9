#include "actors/master/store/tables/build_table.hpp"

#include <fmt/core.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "actors/master/store/tables/attempt_table.hpp"
#include "actors/master/store/tables/columns.hpp"
#include "actors/master/store/tables/job_table.hpp"
#include "messages/build_json.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using nlohmann::json;

const std::string build_columns =
    "SELECT id, job, number, definition, has_stages, parameters, labels, cause, cause_user, "
    "cause_job, cause_number, retries, tools, commits, revision, upstream, is_reported, state, "
    "cancelled_by, has_timed_out, is_pinned, outcome, queued_at, started_at, finished_at FROM "
    "builds ";
const std::string select_tickets = "SELECT id, job, number, claims";

/// Its other queries run while this row's is open, and so see the same moment.
auto build_reader(Sql& sql) {
  return [&sql](Row& row) {
    BuildRecord build{.id = row.number<BuildId>(),
                      .name = {row.text(), row.number<std::uint64_t>()},
                      .definition = row.digest(),
                      .has_stages = row.number<bool>(),
                      .parameters = read_json<Variables>(row),
                      .labels = row.text(),
                      .cause = {from_name<Cause::Kind>(row.text()).value(),
                                row.text(),
                                {row.text(), row.number<std::uint64_t>()}},
                      .retries = row.number<std::uint32_t>(),
                      .tools = read_json<std::vector<ToolVersion>>(row),
                      .commits = read_json<Variables>(row),
                      .revision = read_shared<Revision>(row),
                      .upstream = read_shared<Upstream>(row),
                      .is_reported = row.number<bool>(),
                      .state = from_name<BuildState>(row.text()).value(),
                      .cancelled_by = row.text(),
                      .has_timed_out = row.number<bool>(),
                      .is_pinned = row.number<bool>(),
                      .outcome = optional_outcome(row),
                      .queued_at = row.time(),
                      .started_at = optional_time(row),
                      .finished_at = optional_time(row)};
    build.attempts = attempts_of(sql, build.id);
    if (build.has_stages || build.is_from_fork()) {
      build.approvals =
          sql.all("SELECT stage, is_given, who, time FROM approvals WHERE build = ?", {build.id},
                  [](Row& each) {
                    return Approval{each.text(), each.number<bool>(), each.text(), each.time()};
                  });
    }
    return build;
  };
}

std::optional<std::string> text_of(const Claims& claims) {
  return claims == Claims{} ? std::nullopt
                            : std::optional(to_text({{"lock", claims.lock},
                                                     {"stage_locks", claims.stage_locks},
                                                     {"is_one_attempt", claims.is_one_attempt}}));
}

Enqueue read_queued(Sql& sql, Row& row) {
  BuildTicket ticket{row.number<BuildId>(), {row.text(), row.number<std::uint64_t>()}};
  if (!row.skip_null()) {
    const json claims = json::parse(row.text());
    ticket.claims = {claims.at("lock"), claims.at("stage_locks"), claims.at("is_one_attempt")};
  }
  return {ticket, queued_attempts_of(sql, ticket.id)};
}

}  // namespace

void insert_build(Sql& sql, BuildRecord& build, const Claims& claims,
                  const std::string& idempotency_key) {
  build.name.number = static_cast<std::uint64_t>(
      sql.number("UPDATE jobs SET next_number = next_number + 1 WHERE name = ? "
                 "RETURNING next_number - 1",
                 {build.name.job}));
  const Cause& cause = build.cause;
  const std::uint64_t origin = cause.kind != Cause::Kind::rerun
                                   ? build.name.number
                                   : static_cast<std::uint64_t>(sql.number(
                                         "SELECT origin FROM builds WHERE job = ? AND number = ?",
                                         {cause.build.job, cause.build.number}));
  build.id = static_cast<BuildId>(sql.number(
      "INSERT INTO builds (job, number, definition, has_stages, parameters, labels, cause, "
      "cause_user, cause_job, cause_number, origin, retries, idempotency_key, queued_at, tools, "
      "commits, claims, ref, head, revision, upstream, input_build, is_reported) VALUES (?, ?, ?, "
      "?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
      {build.name.job,
       build.name.number,
       build.definition,
       build.has_stages,
       to_text(build.parameters),
       build.labels,
       name_of(cause.kind),
       cause.user,
       cause.build.job,
       cause.build.number,
       origin,
       build.retries,
       idempotency_key,
       build.queued_at,
       to_text(build.tools),
       to_text(build.commits),
       text_of(claims),
       build.ref(),
       build.revision ? build.revision->commit : "",
       drover::text_of(build.revision),
       drover::text_of(build.upstream),
       input_build_of(build.upstream),
       build.is_reported}));
  add_approvals(sql, build.id, build.approvals);
}

void add_approvals(Sql& sql, BuildId build, const std::vector<Approval>& approvals) {
  for (const Approval& approval : approvals) {
    sql.run("INSERT INTO approvals VALUES (?, ?, ?, ?, ?)",
            {build, approval.stage, approval.is_given, approval.by, approval.at});
  }
}

void update_build(Sql& sql, const BuildRecord& build) {
  sql.run(
      "UPDATE builds SET (state, commits, has_timed_out, outcome, queued_at, started_at) = "
      "(?, ?, ?, ?, ?, ?) WHERE id = ? AND finished_at IS NULL",
      {name_of(build.state), to_text(build.commits), build.has_timed_out, text_of(build.outcome),
       build.queued_at, build.started_at, build.id});
  if (build.finished_at) {
    sql.run(
        "UPDATE builds SET finished_at = ?1, stored_bytes = (SELECT total(log_bytes + "
        "artifact_bytes + report_bytes) FROM attempts WHERE build = ?2) "
        "WHERE id = ?2 AND finished_at IS NULL",
        {build.finished_at, build.id});
  }
}

bool is_unfinished(Sql& sql, BuildId id) {
  return sql.number("SELECT finished_at IS NULL FROM builds WHERE id = ?", {id}) != 0;
}

std::optional<BuildRecord> find_build(Sql& sql, BuildId id) {
  return sql.one(build_columns + "WHERE id = ?", {id}, build_reader(sql));
}

std::optional<BuildRecord> find_build_by_key(Sql& sql, const std::string& job,
                                             const std::string& idempotency_key) {
  return sql.one(build_columns + "WHERE job = ? AND idempotency_key = ?", {job, idempotency_key},
                 build_reader(sql));
}

BuildRecord get_build(Sql& sql, const std::string& job, std::optional<std::uint64_t> number) {
  current_definition(sql, job);
  auto found = number ? sql.one(build_columns + "WHERE job = ? AND number = ?", {job, number},
                                build_reader(sql))
                      : sql.one(build_columns + "WHERE job = ? ORDER BY number DESC LIMIT 1", {job},
                                build_reader(sql));
  if (!found && !number && get_job(sql, job).job.source) {
    throw Error(Error::Kind::not_found,
                fmt::format("job \"{0}\" has no builds yet; `drover jobs show {0}` says what the "
                            "master has found in its repository",
                            job));
  }
  if (!found) {
    throw Error(Error::Kind::not_found,
                number
                    ? fmt::format("job \"{0}\" has no build {1}; `drover builds {0}` lists those "
                                  "that are kept",
                                  job, *number)
                    : fmt::format("job \"{0}\" has no builds; `drover run {0}` starts one", job));
  }
  return std::move(*found);
}

std::vector<BuildRecord> select_builds(Sql& sql, const std::string& which, Sql::Values values) {
  return sql.all(build_columns + which, values, build_reader(sql));
}

void pin_build(Sql& sql, const BuildName& name, bool is_pinned) {
  constexpr std::int64_t pins_of_a_job = 500;
  sql.run("UPDATE builds SET is_pinned = ? WHERE id = ?",
          {is_pinned, get_build(sql, name.job, name.number).id});
  if (sql.number("SELECT count(*) FROM builds WHERE job = ? AND is_pinned", {name.job}) >
      pins_of_a_job) {
    throw Error(Error::Kind::too_large,
                fmt::format("a job may have {} pinned builds at most; unpin some", pins_of_a_job));
  }
}

std::size_t count_queued(Sql& sql, const std::string& job) {
  return static_cast<std::size_t>(sql.number(
      "SELECT count(*) FROM builds INDEXED BY queued_builds WHERE state = 'queued' AND job = ?",
      {job}));
}

std::vector<OpenBuild> open_builds(Sql& sql) {
  return sql.all(select_tickets +
                     ", state = 'running', has_stages, cancelled_by != '' OR "
                     "has_stages AND EXISTS (SELECT 1 FROM approvals WHERE build = id) "
                     "FROM builds INDEXED BY unfinished_builds WHERE finished_at IS NULL",
                 {}, [&](Row& row) {
                   OpenBuild build{read_queued(sql, row), row.number<bool>()};
                   const bool has_stages = row.number<bool>();
                   const bool has_news = row.number<bool>();
                   if (has_stages && build.has_begun) {
                     build.shared_workspace =
                         placement_in_shared_workspace(sql, build.queued.build.id);
                   }
                   build.needs_actor = has_news || build.has_begun || build.queued.attempts.empty();
                   return build;
                 });
}

std::vector<Enqueue> queued_follow_ups(Sql& sql, const BuildName& build) {
  return sql.all(select_tickets +
                     " FROM builds INDEXED BY queued_builds WHERE state = 'queued' "
                     "AND cause IN ('upstream', 'retry') AND cause_job = ? AND cause_number = ?",
                 {build.job, build.number}, [&](Row& row) { return read_queued(sql, row); });
}

bool is_queue_paused(Sql& sql) { return sql.number("SELECT queue_paused FROM farm") != 0; }

void pause_queue(Sql& sql, bool paused) { sql.run("UPDATE farm SET queue_paused = ?", {paused}); }

}  // namespace drover
