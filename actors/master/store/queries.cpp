#include "actors/master/store/queries.hpp"

#include "actors/master/store/retention.hpp"
#include "actors/master/store/tables/agent_table.hpp"
#include "actors/master/store/tables/attempt_table.hpp"
#include "actors/master/store/tables/audit_table.hpp"
#include "actors/master/store/tables/build_table.hpp"
#include "actors/master/store/tables/host_table.hpp"
#include "actors/master/store/tables/job_table.hpp"
#include "actors/master/store/tables/mirror_table.hpp"
#include "actors/master/store/tables/reservation_table.hpp"
#include "actors/master/store/tables/secret_table.hpp"
#include "actors/master/store/tables/tail_table.hpp"
#include "actors/master/store/tables/token_table.hpp"
#include "actors/master/store/tables/tool_table.hpp"
#include "actors/master/store/tables/trigger_table.hpp"

namespace drover::store {

Snapshot TakeSnapshot::operator()(Sql& sql) const {
  Snapshot snapshot{.paused = is_queue_paused(sql),
                    .agents = list_agents(sql),
                    .builds = open_builds(sql),
                    .running = running_attempts(sql),
                    .recent = recent_placements(sql)};
  for (const JobRecord& job : list_jobs(sql)) {
    snapshot.jobs.push_back(rules_of(job));
  }
  return snapshot;
}

std::vector<JobRecord> ListJobs::operator()(Sql& sql) const { return list_jobs(sql); }
JobRecord GetJob::operator()(Sql& sql) const { return get_job(sql, name); }
std::vector<Firing> DueFirings::operator()(Sql& sql) const { return due_firings(sql, now); }

std::vector<BuildRecord> ListBuilds::operator()(Sql& sql) const { return list_builds(sql, query); }
bool IsHandedOn::operator()(Sql& sql) const { return is_handed_on(sql, job); }

std::optional<BuildRecord> FindBuildByKey::operator()(Sql& sql) const {
  return find_build_by_key(sql, job, key);
}

std::optional<BuildRecord> FindBuild::operator()(Sql& sql) const { return find_build(sql, id); }
BuildRecord GetBuild::operator()(Sql& sql) const { return get_build(sql, job, number); }
std::string GetDefinition::operator()(Sql& sql) const { return get_definition(sql, digest); }
Variables OpenSecrets::operator()(Sql& sql) const { return open_secrets(sql, home, names, team); }

std::optional<AttemptRecord> FindAttempt::operator()(Sql& sql) const {
  return find_attempt(sql, id);
}

std::optional<AttemptRecord> FindLoggedAttempt::operator()(Sql& sql) const {
  return find_logged_attempt(sql, build, position);
}

std::optional<AttemptName> FindPreviousReport::operator()(Sql& sql) const {
  return previous_report(sql, attempt);
}

std::vector<AttemptName> ListPeerReports::operator()(Sql& sql) const {
  constexpr std::size_t limit = 20;
  return peer_reports(sql, build, attempt, limit);
}

bool IsUnfinished::operator()(Sql& sql) const { return is_unfinished(sql, build); }

std::set<std::string> FinishedFiles::operator()(Sql& sql) const {
  std::set<std::string> stems;
  for (const BuildId build : sql.all("SELECT id FROM builds WHERE job = ?", {job},
                                     [](Row& row) { return row.number<BuildId>(); })) {
    for (const AttemptName& files : files_of(sql, build)) {
      stems.insert(files.stem());
    }
  }
  return stems;
}

bool AreFilesKept::operator()(Sql& sql) const { return !users_of(sql, attempt).empty(); }

bool HasReservations::operator()(Sql& sql) const { return !list_reservations(sql).empty(); }

std::size_t CountTails::operator()(Sql& sql) const { return count_tails(sql); }
std::vector<LogTail> ListEndedTails::operator()(Sql& sql) const { return ended_tails(sql); }

std::vector<ExpiredBuild> ExpiredBuilds::operator()(Sql& sql) const {
  return expired_builds(sql, history_limit, now, limit);
}
bool HasUnusedDefinitions::operator()(Sql& sql) const { return has_unused_definitions(sql); }
std::set<Digest> NeededBlobs::operator()(Sql& sql) const { return needed_blobs(sql, folder); }

std::optional<AgentRecord> FindAgent::operator()(Sql& sql) const { return find_agent(sql, name); }
std::vector<SpawnOrder> ListSpawnedHosts::operator()(Sql& sql) const { return spawned_hosts(sql); }
std::optional<SpawnOrder> FindSpawnedHost::operator()(Sql& sql) const {
  return find_spawned_host(sql, name);
}

std::vector<TokenRecord> ListTokens::operator()(Sql& sql) const { return list_tokens(sql); }
std::optional<TokenRecord> FindToken::operator()(Sql& sql) const { return find_token(sql, token); }
std::vector<SecretRecord> ListSecrets::operator()(Sql& sql) const { return list_secrets(sql); }
std::vector<AuditEntry> ListAudit::operator()(Sql& sql) const {
  return list_audit_entries(sql, before, limit, teams);
}

std::vector<ToolRecord> ListTools::operator()(Sql& sql) const { return list_tools(sql); }
std::vector<ToolVersion> GetToolsOf::operator()(Sql& sql) const { return require_tools(sql, job); }
std::vector<MirrorRecord> ListMirrors::operator()(Sql& sql) const { return list_mirrors(sql); }
std::string GetCredentials::operator()(Sql& sql) const {
  return mirror_credentials(sql, home, mirror);
}

}  // namespace drover::store
