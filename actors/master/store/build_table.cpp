#include "actors/master/store/build_table.hpp"

#include <fmt/core.h>

#include <limits>
#include <nlohmann/json.hpp>

#include "actors/master/store/job_table.hpp"
#include "messages/build_json.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using nlohmann::json;

const std::string select_builds =
    "SELECT b.id, job, number, definition, parameters, cause, cause_user, cause_job, cause_number, "
    "retries, tools, b.state, cancelled_by, b.outcome, queued_at, started_at, finished_at, "
    "a.id, labels, a.state, agent, ledger, a.outcome, steps, fetch_round_trips, fetched_bytes, "
    "log_policy, log_bytes, artifact_bytes ";
const std::string select_placements = "SELECT a.id, job, number, agent, ledger, agent_key ";

/// Builds as `b`, with their attempts as `a`. Only a literal condition can use a partial index.
std::string from(const std::string& index = "") {
  return fmt::format("FROM builds b {} CROSS JOIN attempts a ON build = b.id ",
                     index.empty() ? "" : "INDEXED BY " + index);
}

std::optional<Outcome> optional_outcome(Row& row) {
  return row.skip_null() ? std::nullopt : std::optional(json::parse(row.text()).get<Outcome>());
}

std::optional<std::string> text_of(const std::optional<Outcome>& outcome) {
  return outcome ? std::optional(to_text(*outcome)) : std::nullopt;
}

std::optional<Timestamp> optional_time(Row& row) {
  return row.skip_null() ? std::nullopt : std::optional(row.time());
}

AttemptRecord read_attempt(Row& row) {
  AttemptRecord attempt{.id = row.number<AttemptId>(),
                        .labels = row.text(),
                        .state = from_name<BuildState>(row.text()).value(),
                        .agent = row.text(),
                        .ledger = row.text(),
                        .outcome = optional_outcome(row),
                        .steps = json::parse(row.text()).get<std::vector<StepRecord>>(),
                        .fetched = {row.number<std::uint64_t>(), row.number<std::uint64_t>()},
                        .log = {from_name<LogPolicy>(row.text()).value(), row.number<ByteOffset>()},
                        .artifact_bytes = row.number<std::uint64_t>()};
  attempt.log.durable = attempt.log.readable;
  return attempt;
}

BuildRecord read_build(Row& row) {
  return {.id = row.number<BuildId>(),
          .name = {row.text(), row.number<std::uint64_t>()},
          .definition = row.digest(),
          .parameters = json::parse(row.text()).get<Variables>(),
          .cause = {from_name<Cause::Kind>(row.text()).value(),
                    row.text(),
                    {row.text(), row.number<std::uint64_t>()}},
          .retries = row.number<std::uint32_t>(),
          .tools = json::parse(row.text()).get<std::vector<ToolVersion>>(),
          .state = from_name<BuildState>(row.text()).value(),
          .cancelled_by = row.text(),
          .outcome = optional_outcome(row),
          .queued_at = row.time(),
          .started_at = optional_time(row),
          .finished_at = optional_time(row),
          .attempt = read_attempt(row)};
}

Placement read_placement(Row& row) {
  return {row.number<AttemptId>(),
          {row.text(), row.number<std::uint64_t>()},
          row.text(),
          row.text(),
          Digest::from_hex(row.text()).value_or(Digest{})};
}

}  // namespace

BuildRecord insert_build(Sql& sql, BuildRecord build, const std::string& idempotency_key) {
  build.name.number = static_cast<std::uint64_t>(
      sql.number("UPDATE jobs SET next_number = next_number + 1 WHERE name = ? "
                 "RETURNING next_number - 1",
                 {build.name.job}));
  const Cause& cause = build.cause;
  build.id = static_cast<BuildId>(
      sql.number("INSERT INTO builds (job, number, definition, parameters, cause, cause_user, "
                 "cause_job, cause_number, retries, idempotency_key, queued_at, tools) "
                 "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?) RETURNING id",
                 {build.name.job, build.name.number, build.definition, to_text(build.parameters),
                  name_of(cause.kind), cause.user, cause.build.job, cause.build.number,
                  build.retries, idempotency_key, build.queued_at, to_text(build.tools)}));
  build.attempt.id = static_cast<AttemptId>(
      sql.number("INSERT INTO attempts (build, labels, log_policy) VALUES (?, ?, ?) RETURNING id",
                 {build.id, build.attempt.labels, name_of(build.attempt.log.policy)}));
  return build;
}

void update_attempt(Sql& sql, const AttemptRecord& attempt) {
  sql.run(
      "UPDATE attempts SET (state, agent, ledger, outcome, steps, fetch_round_trips, "
      "fetched_bytes, log_policy, log_bytes, artifact_bytes) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
      "WHERE id = ? AND state != 'finished'",
      {name_of(attempt.state), attempt.agent, attempt.ledger, text_of(attempt.outcome),
       to_text(attempt.steps), attempt.fetched.round_trips, attempt.fetched.bytes,
       name_of(attempt.log.policy), attempt.log.durable, attempt.artifact_bytes, attempt.id});
}

void update_build(Sql& sql, const BuildRecord& build) {
  sql.run(
      "UPDATE builds SET (state, cancelled_by, outcome, queued_at, started_at) = (?, ?, ?, ?, ?) "
      "WHERE id = ? AND finished_at IS NULL",
      {name_of(build.state), build.cancelled_by, text_of(build.outcome), build.queued_at,
       build.started_at, build.id});
  if (build.finished_at) {
    sql.run(
        "UPDATE builds SET finished_at = ?1, stored_bytes = (SELECT sum(log_bytes + "
        "artifact_bytes) "
        "FROM attempts WHERE build = ?2) WHERE id = ?2 AND finished_at IS NULL",
        {build.finished_at, build.id});
  }
}

std::optional<BuildRecord> find_build(Sql& sql, BuildId id) {
  return sql.one(select_builds + from() + "WHERE b.id = ?", {id}, read_build);
}

std::optional<BuildRecord> find_build(Sql& sql, AttemptId id) {
  return sql.one(select_builds + from() + "WHERE b.id = (SELECT build FROM attempts WHERE id = ?)",
                 {id}, read_build);
}

std::optional<BuildRecord> find_build_by_key(Sql& sql, const std::string& job,
                                             const std::string& idempotency_key) {
  return sql.one(select_builds + from() + "WHERE job = ? AND idempotency_key = ?",
                 {job, idempotency_key}, read_build);
}

BuildRecord get_build(Sql& sql, const std::string& job, std::optional<std::uint64_t> number) {
  current_definition(sql, job);
  auto found = number
                   ? sql.one(select_builds + from() + "WHERE job = ? AND number = ?", {job, number},
                             read_build)
                   : sql.one(select_builds + from() + "WHERE job = ? ORDER BY number DESC LIMIT 1",
                             {job}, read_build);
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

std::vector<BuildRecord> list_builds(Sql& sql, const BuildQuery& query) {
  if (query.job) {
    current_definition(sql, *query.job);
  }
  const std::string source =
      query.state == BuildState::running  ? from("running_builds") + "WHERE b.state = 'running' AND"
      : query.state != BuildState::queued ? from() + "WHERE"
      : query.job                         ? from("queued_builds") + "WHERE b.state = 'queued' AND"
                  : from("unfinished_builds") + "WHERE finished_at IS NULL AND";
  const std::string text =
      fmt::format("{} {} b.id < ?1 AND {} AND ?3 IN ('', b.state) ORDER BY b.id DESC LIMIT ?4",
                  select_builds, source, query.job ? "job = ?2" : "?2 IS NULL");
  const std::string_view state = query.state ? name_of(*query.state) : "";
  constexpr BuildId last{std::numeric_limits<std::int64_t>::max()};
  return sql.all(text, {std::min(query.before.value_or(last), last), query.job, state, query.limit},
                 read_build);
}

std::vector<QueuedAttempt> queued_attempts(Sql& sql) {
  return sql.all("SELECT a.id, job, number, labels " + from("unfinished_builds") +
                     "WHERE finished_at IS NULL AND a.state = 'queued'",
                 {}, [](Row& row) {
                   return QueuedAttempt{row.number<AttemptId>(),
                                        {row.text(), row.number<std::uint64_t>()},
                                        row.text()};
                 });
}

std::vector<Placement> running_attempts(Sql& sql) {
  return sql.all(select_placements + from("running_builds") +
                     "WHERE b.state = 'running' AND a.state = 'running' ORDER BY a.id",
                 {}, read_placement);
}

std::vector<Placement> recent_placements(Sql& sql) {
  return sql.all(
      select_placements + from() +
          "WHERE b.id > (SELECT max(id) FROM builds) - 20000 AND agent != '' ORDER BY b.id",
      {}, read_placement);
}

bool is_queue_paused(Sql& sql) { return sql.number("SELECT queue_paused FROM farm") != 0; }

void pause_queue(Sql& sql, bool paused) { sql.run("UPDATE farm SET queue_paused = ?", {paused}); }

}  // namespace drover
