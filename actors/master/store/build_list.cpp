// The lists of builds that users ask for.
#include <fmt/format.h>

#include <algorithm>

#include "actors/master/store/queries.hpp"
#include "actors/master/store/tables/build_table.hpp"
#include "actors/master/store/tables/columns.hpp"
#include "actors/master/store/tables/job_table.hpp"
#include "actors/master/store/team_rules.hpp"

namespace drover {
namespace {

/// No index has an agent's finished builds, or all jobs' with some result. They are looked for
/// among so many of the latest.
constexpr int reach = 20'000;
constexpr std::size_t marks_of_a_ref = 10;

/// The full name of the ref that a user means, among those that have builds.
std::string built_ref(Sql& sql, const std::string& job, const std::string& name) {
  for (const std::string& ref : refs_named(name)) {
    if (sql.number("SELECT 1 FROM builds WHERE job = ? AND ref = ? LIMIT 1", {job, ref}) != 0) {
      return ref;
    }
  }
  return name;
}

/// Only a literal condition can use a partial index.
std::string source_for(const BuildQuery& query) {
  if (query.ref) {
    return "INDEXED BY builds_by_ref WHERE ref = ?4";
  }
  if (query.state == BuildState::running) {
    return "INDEXED BY running_builds WHERE state = 'running'";
  }
  if (query.state == BuildState::queued) {
    return query.job ? "INDEXED BY queued_builds WHERE state = 'queued'"
                     : "INDEXED BY unfinished_builds WHERE finished_at IS NULL";
  }
  return query.agent || (query.result && !query.job)
             ? fmt::format("WHERE id > (SELECT max(id) FROM builds) - {}", reach)
             : "WHERE 1";
}

std::string order_for(const BuildQuery& query) {
  const char* key = query.ref ? "number" : "id";
  switch (query.order) {
    case BuildOrder::newest:
      break;
    case BuildOrder::oldest:
      return fmt::format("id > ?1 ORDER BY {}", key);
    case BuildOrder::ended:
      return "finished_at NOT NULL AND (finished_at, id) < "
             "(ifnull((SELECT finished_at FROM builds WHERE id = ?1), ?1), ?1) "
             "ORDER BY finished_at DESC, id DESC";
  }
  return fmt::format("id < ?1 ORDER BY {} DESC", key);
}

}  // namespace

std::vector<BuildRecord> list_builds(Sql& sql, const BuildQuery& query) {
  if (query.job) {
    current_definition(sql, *query.job);
  }
  constexpr BuildId last{std::numeric_limits<std::int64_t>::max()};
  const BuildId past =
      std::min(query.before.value_or(query.order == BuildOrder::oldest ? BuildId{} : last), last);
  const std::string which = fmt::format(
      "{} AND {} AND ?3 IN ('', state) AND (?5 = '' OR ?5 = outcome ->> 'result') AND "
      "(?6 IS NULL OR EXISTS (SELECT 1 FROM attempts WHERE build = builds.id AND agent = ?6 AND "
      "(?3 != 'running' OR attempts.state = 'running'))) AND {} AND {} LIMIT ?7",
      source_for(query), query.job ? "job = ?2" : "?2 IS NULL",
      query.teams.is_whole_farm() ? "?8 NOT NULL" : is_job_of_teams(8), order_for(query));
  return select_builds(
      sql, which,
      {past, query.job, query.state ? name_of(*query.state) : "",
       query.ref ? built_ref(sql, query.job.value(), *query.ref) : "",
       query.result ? name_of(*query.result) : "", query.agent, query.limit, text_of(query.teams)});
}

std::vector<RefHistory> store::ListHistories::operator()(Sql& sql) const {
  return sql.all(
      "SELECT ref FROM (SELECT ref, (SELECT max(number) FROM builds WHERE job = ?1 AND ref = "
      "refs.ref) "
      "AS latest FROM refs WHERE job = ?1 AND gone_at IS NULL) WHERE latest NOT NULL "
      "ORDER BY ref IN ('refs/heads/main', 'refs/heads/master') DESC, latest DESC LIMIT ?2",
      {job, limit}, [&](Row& ref) {
        RefHistory history{ref.text()};
        history.builds = sql.all(
            "SELECT number, state, outcome, ifnull(finished_at, queued_at) FROM builds "
            "WHERE job = ? AND ref = ? ORDER BY number DESC LIMIT ?",
            {job, history.ref, marks_of_a_ref}, [](Row& row) {
              return BuildMark{row.number<std::uint64_t>(),
                               from_name<BuildState>(row.text()).value(), optional_outcome(row),
                               row.time()};
            });
        history.last_result = sql.one(
            "SELECT outcome ->> 'result' FROM builds WHERE job = ? AND ref = ? AND outcome NOT "
            "NULL "
            "AND (cause != 'push' OR started_at NOT NULL OR cancelled_by = '') ORDER BY number "
            "DESC LIMIT 1",
            {job, history.ref},
            [](Row& row) { return from_name<BuildResult>(row.text()).value(); });
        return history;
      });
}

}  // namespace drover
