#include "actors/master/store/tables/attempt_table.hpp"

#include "actors/master/store/tables/columns.hpp"

namespace drover {

namespace {

using nlohmann::json;

const std::string select_attempts =
    "SELECT id, stage, try, position, reused_from, labels, lock, shares_workspace, needs, "
    "state, agent, "
    "agent_key, ledger, workspace_slot, started_at, finished_at, outcome, steps, log_policy, "
    "log_bytes, fetch_round_trips, fetched_bytes, outputs, artifact_bytes, artifact_digest, "
    "report_bytes, tests_passed, tests_failed, tests_skipped, tests_ms FROM attempts ";
const std::string select_placements =
    "SELECT a.id, b.id, job, number, agent, ledger, agent_key, lock, workspace_slot FROM builds b ";
const std::string select_names =
    "SELECT job, ifnull(reused_from, number), stage, try, position FROM builds b ";
const std::string with_attempts = " CROSS JOIN attempts a ON build = b.id ";

Digest digest_or_zero(Row& row) { return Digest::from_hex(row.text()).value_or(Digest{}); }

void read_yield(Row& row, Yield& yield) {
  yield.steps = read_json<std::vector<StepRecord>>(row);
  yield.log = {from_name<LogPolicy>(row.text()).value(), row.number<ByteOffset>()};
  yield.log.durable = yield.log.readable;
  yield.fetched = {row.number<std::uint64_t>(), row.number<std::uint64_t>()};
  yield.outputs = read_json<Variables>(row);
  yield.artifact_bytes = row.number<std::uint64_t>();
  yield.artifact_digest = row.skip_null() ? std::nullopt : std::optional(row.digest());
  yield.report_bytes = row.number<std::uint64_t>();
  yield.tests = {row.number<std::uint64_t>(), row.number<std::uint64_t>(),
                 row.number<std::uint64_t>(), Duration(row.number<Duration::rep>())};
}

std::optional<std::string> text_of_needs(const Needs& needs) {
  return needs == Needs() ? std::nullopt
                          : std::optional(to_text({{"sandbox", needs.sandbox},
                                                   {"container", needs.container},
                                                   {"team", needs.team}}));
}

Needs read_needs(Row& row) {
  if (row.skip_null()) {
    return {};
  }
  const auto needs = nlohmann::json::parse(row.text());
  return {needs.at("sandbox"), needs.at("container"), needs.at("team")};
}

AttemptRecord read_attempt(Row& row) {
  AttemptRecord attempt{.id = row.number<AttemptId>(),
                        .stage = row.text(),
                        .number = row.number<std::uint32_t>(),
                        .position = optional_number<std::uint32_t>(row),
                        .reused_from = optional_number<std::uint64_t>(row),
                        .labels = row.text(),
                        .lock = row.text(),
                        .shares_workspace = row.number<bool>(),
                        .needs = read_needs(row),
                        .state = from_name<BuildState>(row.text()).value(),
                        .agent = row.text(),
                        .agent_key = digest_or_zero(row),
                        .ledger = row.text(),
                        .workspace_slot = row.number<std::uint32_t>(),
                        .started_at = optional_time(row),
                        .finished_at = optional_time(row),
                        .outcome = optional_outcome(row)};
  read_yield(row, attempt);
  return attempt;
}

Placement read_placement(Row& row) {
  return {row.number<AttemptId>(),
          row.number<BuildId>(),
          {row.text(), row.number<std::uint64_t>()},
          row.text(),
          row.text(),
          digest_or_zero(row),
          row.text(),
          row.number<std::uint32_t>()};
}

AttemptName read_name(Row& row) {
  return {row.text(), row.number<std::uint64_t>(), row.text(), row.number<std::uint32_t>(),
          row.number<std::uint32_t>()};
}

}  // namespace

void save_attempt(Sql& sql, BuildId build, AttemptRecord& attempt) {
  const auto id = [&] {
    return static_cast<AttemptId>(
        sql.number("SELECT id FROM attempts WHERE build = ? AND stage = ? AND try = ?",
                   {build, attempt.stage, attempt.number}));
  };
  attempt.id = id();
  if (attempt.id == AttemptId{}) {
    attempt.id = static_cast<AttemptId>(
        sql.number("INSERT INTO attempts (build, stage, try, position, reused_from, labels, lock, "
                   "shares_workspace, needs, log_policy) VALUES (?, ?, ?, ?, ?, ?, ?, ?, "
                   "?, ?) RETURNING id",
                   {build, attempt.stage, attempt.number, attempt.position, attempt.reused_from,
                    attempt.labels, attempt.lock, attempt.shares_workspace,
                    text_of_needs(attempt.needs), name_of(attempt.log.policy)}));
    if (attempt.state == BuildState::queued) {
      return;
    }
  }
  sql.run(
      "UPDATE attempts SET (position, state, agent, agent_key, ledger, workspace_slot, started_at, "
      "finished_at, outcome, steps, log_policy, log_bytes, fetch_round_trips, fetched_bytes, "
      "outputs, artifact_bytes, artifact_digest, report_bytes, tests_passed, tests_failed, "
      "tests_skipped, tests_ms) = (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
      "?) "
      "WHERE id = ? AND state != 'finished'",
      {attempt.position,
       name_of(attempt.state),
       attempt.agent,
       attempt.agent_key,
       attempt.ledger,
       attempt.workspace_slot,
       attempt.started_at,
       attempt.finished_at,
       text_of(attempt.outcome),
       to_text(attempt.steps),
       name_of(attempt.log.policy),
       attempt.log.durable,
       attempt.fetched.round_trips,
       attempt.fetched.bytes,
       to_text(attempt.outputs),
       attempt.artifact_bytes,
       attempt.artifact_digest,
       attempt.report_bytes,
       attempt.tests.passed,
       attempt.tests.failed,
       attempt.tests.skipped,
       attempt.tests.duration,
       attempt.id});
}

std::vector<AttemptRecord> attempts_of(Sql& sql, BuildId build) {
  auto attempts = sql.all(select_attempts + "WHERE build = ?", {build}, read_attempt);
  std::ranges::sort(attempts, {}, &AttemptRecord::id);
  return attempts;
}

std::optional<AttemptRecord> find_attempt(Sql& sql, AttemptId id) {
  return sql.one(select_attempts + "WHERE id = ?", {id}, read_attempt);
}

std::optional<AttemptRecord> find_logged_attempt(Sql& sql, BuildId build, std::uint32_t position) {
  return sql.one(select_attempts +
                     "INDEXED BY attempts_in_logs WHERE build = ? AND position = ? "
                     "AND position > 0 AND reused_from IS NULL",
                 {build, position}, read_attempt);
}

std::vector<QueuedAttempt> queued_attempts_of(Sql& sql, BuildId build) {
  return sql.all(
      "SELECT id, labels, lock, shares_workspace, needs FROM attempts "
      "WHERE build = ? AND state = 'queued'",
      {build}, [](Row& row) {
        return QueuedAttempt{row.number<AttemptId>(), row.text(), row.text(),
                             row.number<bool>(),      {},         {},
                             read_needs(row)};
      });
}

std::vector<Placement> running_attempts(Sql& sql) {
  return sql.all(select_placements + "INDEXED BY running_builds" + with_attempts +
                     "WHERE b.state = 'running' AND a.state = 'running' ORDER BY a.id",
                 {}, read_placement);
}

std::vector<Placement> recent_placements(Sql& sql) {
  return sql.all(
      select_placements +
          "JOIN attempts a ON build = b.id "
          "WHERE a.id > (SELECT max(id) FROM attempts) - 20000 AND agent != '' ORDER BY a.id",
      {}, read_placement);
}

std::optional<Placement> placement_in_shared_workspace(Sql& sql, BuildId build) {
  return sql.one(select_placements + with_attempts +
                     "WHERE b.id = ? AND workspace_slot > 0 AND reused_from IS NULL LIMIT 1",
                 {build}, read_placement);
}

std::vector<AttemptName> files_of(Sql& sql, BuildId build) {
  return sql.all(select_names + with_attempts +
                     "WHERE b.id = ? AND a.state = 'finished' AND position NOT NULL",
                 {build}, read_name);
}

std::vector<BuildId> users_of(Sql& sql, const AttemptName& files) {
  return sql.all(
      "SELECT id FROM builds WHERE job = ?1 AND number = ?2 UNION ALL SELECT b.id FROM attempts "
      "INDEXED BY reused_attempts CROSS JOIN builds b ON build = b.id "
      "WHERE reused_from = ?2 AND position = ?3 AND job = ?1",
      {files.job, files.number, files.position}, [](Row& row) { return row.number<BuildId>(); });
}

std::optional<AttemptName> previous_report(Sql& sql, const AttemptName& attempt) {
  return sql.one(
      select_names + "INDEXED BY builds_by_ref" + with_attempts +
          "WHERE job = ?1 AND ref = (SELECT ref FROM builds WHERE job = ?1 AND number = ?2) "
          "AND number < ?2 AND stage = ?3 AND report_bytes > 0 "
          "AND reused_from IS NULL ORDER BY number DESC, try DESC LIMIT 1",
      {attempt.job, attempt.number, attempt.stage}, read_name);
}

std::vector<AttemptName> peer_reports(Sql& sql, BuildId build, const AttemptName& attempt,
                                      std::size_t limit) {
  // A build's `origin` is the first of the builds that it retries.
  return sql.all(
      "WITH own AS (SELECT origin AS first, head || commits AS code FROM builds WHERE id = ?1) " +
          select_names + with_attempts +
          ", own WHERE job = ?2 AND number BETWEEN ?3 - 1000 AND ?3 + 1000 "
          "AND (origin = first OR (head || commits = code AND code != '{}')) AND stage = ?4 "
          "AND report_bytes > 0 AND reused_from IS NULL "
          "AND (number, position) != (?3, ?5) ORDER BY abs(number - ?3) LIMIT ?6",
      {build, attempt.job, attempt.number, attempt.stage, attempt.position, limit}, read_name);
}

}  // namespace drover
