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
    "SELECT id, job, number, definition, parameters, labels, cause, retries, tools, state, agent, "
    "ledger, "
    "cancelled_by, outcome, steps, fetch_round_trips, fetched_bytes, log_policy, log_bytes, "
    "queued_at, started_at, finished_at "
    "FROM builds ";
const std::string only_unfinished = "INDEXED BY unfinished_builds WHERE finished_at IS NULL ";

std::optional<Timestamp> optional_time(Row& row) {
  return row.skip_null() ? std::nullopt : std::optional(row.time());
}

BuildRecord read_build(Row& row) {
  BuildRecord build{.id = row.number<BuildId>(),
                    .name = {row.text(), row.number<std::uint64_t>()},
                    .definition = row.digest(),
                    .parameters = json::parse(row.text()).get<Variables>(),
                    .labels = row.text(),
                    .cause = row.text(),
                    .retries = row.number<std::uint32_t>(),
                    .tools = json::parse(row.text()).get<std::vector<ToolVersion>>(),
                    .state = from_name<BuildState>(row.text()).value(),
                    .agent = row.text(),
                    .ledger = row.text(),
                    .cancelled_by = row.text(),
                    .outcome = row.skip_null()
                                   ? std::nullopt
                                   : std::optional(json::parse(row.text()).get<Outcome>()),
                    .steps = json::parse(row.text()).get<std::vector<StepRecord>>(),
                    .fetched = {row.number<std::uint64_t>(), row.number<std::uint64_t>()},
                    .log = {from_name<LogPolicy>(row.text()).value(), row.number<ByteOffset>()},
                    .queued_at = row.time(),
                    .started_at = optional_time(row),
                    .finished_at = optional_time(row)};
  build.log.durable = build.log.readable;
  return build;
}

Placement read_placement(Row& row) {
  return {row.number<BuildId>(),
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
  build.id = static_cast<BuildId>(
      sql.number("INSERT INTO builds (job, number, definition, parameters, labels, cause, retries, "
                 "idempotency_key, log_policy, queued_at, tools) VALUES (?, ?, ?, ?, ?, ?, ?, "
                 "nullif(?, ''), ?, ?, ?) "
                 "RETURNING id",
                 {build.name.job, build.name.number, build.definition, to_text(build.parameters),
                  build.labels, build.cause, build.retries, idempotency_key,
                  name_of(build.log.policy), build.queued_at, to_text(build.tools)}));
  return build;
}

void update_build(Sql& sql, const BuildRecord& build) {
  const auto outcome = build.outcome ? std::optional(to_text(*build.outcome)) : std::nullopt;
  sql.run(
      "UPDATE builds SET (state, agent, ledger, cancelled_by, outcome, steps, log_policy, "
      "log_bytes, started_at, fetch_round_trips, fetched_bytes) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
      "?) WHERE id = ? AND finished_at IS NULL",
      {name_of(build.state), build.agent, build.ledger, build.cancelled_by, outcome,
       to_text(build.steps), name_of(build.log.policy), build.log.durable, build.started_at,
       build.fetched.round_trips, build.fetched.bytes, build.id});
  if (build.finished_at) {
    sql.run("UPDATE builds SET finished_at = ? WHERE id = ? AND finished_at IS NULL",
            {build.finished_at, build.id});
  }
}

std::optional<BuildRecord> find_build(Sql& sql, BuildId id) {
  return sql.one(select_builds + "WHERE id = ?", {id}, read_build);
}

std::optional<BuildRecord> find_build_by_key(Sql& sql, const std::string& job,
                                             const std::string& idempotency_key) {
  return sql.one(select_builds + "WHERE job = ? AND idempotency_key = ?", {job, idempotency_key},
                 read_build);
}

BuildRecord get_build(Sql& sql, const std::string& job, std::optional<std::uint64_t> number) {
  current_definition(sql, job);
  auto found =
      number ? sql.one(select_builds + "WHERE job = ? AND number = ?", {job, number}, read_build)
             : sql.one(select_builds + "WHERE job = ? ORDER BY number DESC LIMIT 1", {job},
                       read_build);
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
  // Only a literal lets a partial index be used.
  const std::string source = query.state == BuildState::running
                                 ? "INDEXED BY running_builds WHERE state = 'running' AND"
                             : query.state != BuildState::queued ? "WHERE"
                             : query.job ? "INDEXED BY queued_builds WHERE state = 'queued' AND"
                                         : only_unfinished + "AND";
  const std::string text =
      fmt::format("{} {} id < ?1 AND {} AND ?3 IN ('', state) ORDER BY id DESC LIMIT ?4",
                  select_builds, source, query.job ? "job = ?2" : "?2 IS NULL");
  const std::string_view state = query.state ? name_of(*query.state) : "";
  constexpr BuildId last{std::numeric_limits<std::int64_t>::max()};
  return sql.all(text, {std::min(query.before.value_or(last), last), query.job, state, query.limit},
                 read_build);
}

std::vector<QueuedBuild> queued_builds(Sql& sql) {
  return sql.all(
      "SELECT id, job, number, labels FROM builds " + only_unfinished + "AND state = 'queued'", {},
      [](Row& row) {
        return QueuedBuild{
            row.number<BuildId>(), {row.text(), row.number<std::uint64_t>()}, row.text()};
      });
}

std::vector<Placement> running_builds(Sql& sql) {
  return sql.all(
      "SELECT id, job, number, agent, ledger, agent_key FROM builds INDEXED BY running_builds "
      "WHERE state = 'running' ORDER BY id",
      {}, read_placement);
}

std::vector<Placement> recent_placements(Sql& sql) {
  return sql.all(
      "SELECT id, job, number, agent, ledger, agent_key FROM builds "
      "WHERE id > (SELECT max(id) FROM builds) - 20000 AND agent != '' ORDER BY id",
      {}, read_placement);
}

bool is_queue_paused(Sql& sql) { return sql.number("SELECT queue_paused FROM farm") != 0; }

void pause_queue(Sql& sql, bool paused) { sql.run("UPDATE farm SET queue_paused = ?", {paused}); }

}  // namespace drover
