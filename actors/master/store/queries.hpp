// All that can be asked of the store, through Database::read. Each answers with what its call
// returns. A Get throws an Error that names what is missing, and a Find answers with nothing.
#pragma once

#include <set>

#include "actors/master/store/values.hpp"
#include "actors/platform/file.hpp"
#include "actors/streams/writer/log_tail.hpp"
#include "messages/audit.hpp"
#include "messages/mirror.hpp"
#include "messages/spawn.hpp"
#include "messages/tool.hpp"

namespace drover::store {

// clang-format off
struct TakeSnapshot { Snapshot operator()(Sql& sql) const; };

struct ListJobs { std::vector<JobRecord> operator()(Sql& sql) const; };
struct GetJob { std::string name; JobRecord operator()(Sql& sql) const; };
/// Empty if the job has none, and nothing if there never was such a job.
struct FindTeam { std::string job; std::optional<std::string> operator()(Sql& sql) const; };
struct ListJobsOf { Teams teams; std::set<std::string> operator()(Sql& sql) const; };
struct CountOpenBuilds { Teams teams; FarmStatus operator()(Sql& sql) const; };
/// Newest first.
struct ListVersions { std::string job; std::vector<JobVersion> operator()(Sql& sql) const; };
/// A main branch comes first, and then those that were built last.
struct ListHistories { std::string job; std::size_t limit = 0; std::vector<RefHistory> operator()(Sql& sql) const; };
/// However many of a job's times have passed, they make one firing.
struct DueFirings { Timestamp now; std::vector<Firing> operator()(Sql& sql) const; };

struct ListRepositories { std::vector<std::string> operator()(Sql& sql) const; };
struct HasRepository { std::string name; bool operator()(Sql& sql) const; };
/// Empty if the job has no source.
struct FindRepository { std::string job; std::string operator()(Sql& sql) const; };
struct ListWatchedJobs { std::string repository; std::vector<WatchedJob> operator()(Sql& sql) const; };
/// The refs that haven't gone. One that only users have had built has an empty head.
struct ListHeads { std::string job; Heads operator()(Sql& sql) const; };
/// That of the ref's latest build which has begun, had no fault and wasn't cancelled. Empty
/// if there is none.
struct FindBuiltCommit {
  std::string job;
  std::string ref;
  bool counts_running = true;
  std::string operator()(Sql& sql) const;
};
/// Whether a job that comes after this one takes its artifacts.
struct IsHandedOn { std::string job; bool operator()(Sql& sql) const; };

struct ListDestinations { std::vector<DestinationView> operator()(Sql& sql) const; };
struct FindOutboxEntry {
  std::string destination;
  std::uint64_t after = 0;
  std::optional<OutboxEntry> operator()(Sql& sql) const;
};
/// The build's own and those of its ref's builds since a success, newest first.
struct ChangesSinceSuccess { BuildName build; std::string ref; std::vector<Change> operator()(Sql& sql) const; };

struct FindBuildByKey { std::string job; std::string key; std::optional<BuildRecord> operator()(Sql& sql) const; };
struct ListBuilds { BuildQuery query; std::vector<BuildRecord> operator()(Sql& sql) const; };
struct FindBuild { BuildId id{}; std::optional<BuildRecord> operator()(Sql& sql) const; };
/// The job's latest if `number` is unset.
struct GetBuild {
  std::string job;
  std::optional<std::uint64_t> number;
  BuildRecord operator()(Sql& sql) const;
};
struct GetDefinition { Digest digest; std::string operator()(Sql& sql) const; };
/// Those that are set. `home` has the key to them.
struct OpenSecrets { fs::path home; std::vector<std::string> names; std::string team; Variables operator()(Sql& sql) const; };

struct FindAttempt { AttemptId id{}; std::optional<AttemptRecord> operator()(Sql& sql) const; };
// These three are as in attempt_table.hpp.
struct FindLoggedAttempt { BuildId build{}; std::uint32_t position = 0; std::optional<AttemptRecord> operator()(Sql& sql) const; };
struct FindPreviousReport { AttemptName attempt; std::optional<AttemptName> operator()(Sql& sql) const; };
struct ListPeerReports { BuildId build{}; AttemptName attempt; std::vector<AttemptName> operator()(Sql& sql) const; };
struct IsUnfinished { BuildId build{}; bool operator()(Sql& sql) const; };
/// The stems of the files that the job's finished attempts have.
struct FinishedFiles { std::string job; std::set<std::string> operator()(Sql& sql) const; };

/// By their build, or by a retry of it.
struct AreFilesKept { AttemptName attempt; bool operator()(Sql& sql) const; };
struct HasReservations { bool operator()(Sql& sql) const; };
struct CountTails { std::size_t operator()(Sql& sql) const; };
/// As ended_tails() in tail_table.hpp.
struct ListEndedTails { std::vector<LogTail> operator()(Sql& sql) const; };
/// As expired_builds() in retention.hpp.
struct ExpiredBuilds {
  std::uint64_t history_limit = 0;
  Timestamp now;
  std::size_t limit = 0;
  std::vector<ExpiredBuild> operator()(Sql& sql) const;
};
struct HasUnusedDefinitions { bool operator()(Sql& sql) const; };
/// The jars and tools of every job and unfinished build. Tools' listings are read from `folder`.
struct NeededBlobs { fs::path folder; std::set<Digest> operator()(Sql& sql) const; };

struct FindAgent { std::string name; std::optional<AgentRecord> operator()(Sql& sql) const; };
struct ListSpawnedHosts { std::vector<SpawnOrder> operator()(Sql& sql) const; };
struct FindSpawnedHost { std::string name; std::optional<SpawnOrder> operator()(Sql& sql) const; };

struct ListTokens { std::vector<TokenRecord> operator()(Sql& sql) const; };
/// Nothing if it has expired.
struct FindToken { std::string token; std::optional<TokenRecord> operator()(Sql& sql) const; };
struct ListSecrets { std::vector<SecretRecord> operator()(Sql& sql) const; };
/// Newest first.
struct ListAudit {
  std::optional<std::uint64_t> before;
  std::size_t limit = 0;
  Teams teams;  ///< Only what was done for these.
  std::vector<AuditEntry> operator()(Sql& sql) const;
};

struct ListTools { std::vector<ToolRecord> operator()(Sql& sql) const; };
struct GetToolsOf { Job job; std::vector<ToolVersion> operator()(Sql& sql) const; };
struct ListMirrors { std::vector<MirrorRecord> operator()(Sql& sql) const; };
/// Empty if it needs none, or has another URL by now. `home` has the key to the secrets.
struct GetCredentials { fs::path home; MirrorRecord mirror; std::string operator()(Sql& sql) const; };
// clang-format on

}  // namespace drover::store
