// All that the store can be asked to change. Each is atomic, answers with what its call returns,
// and refuses by throwing an Error. It is tried again if the commit that held it has failed.
#pragma once

#include <limits>
#include "actors/master/store/values.hpp"
#include "actors/platform/file.hpp"
#include "actors/streams/writer/log_tail.hpp"
#include "messages/audit.hpp"
#include "messages/mirror.hpp"
#include "messages/spawn.hpp"
#include "messages/tool.hpp"

namespace drover::store {

// clang-format off
/// Its commit takes along what has been deferred.
struct Nothing { void operator()(Sql&) const {} };
struct PauseQueue { bool paused = true; void operator()(Sql& sql) const; };

struct PutJob { Job job; std::string by; Teams authors; JobRules operator()(Sql& sql) const; };
struct EnableJob { std::string name; bool enabled = true; JobRules operator()(Sql& sql) const; };
struct RemoveJob { std::string name; void operator()(Sql& sql) const; };
/// Moves a schedule on to its next time, unless it has changed meanwhile.
struct SettleFiring { Firing firing; Timestamp now; void operator()(Sql& sql) const; };

// A build's life. life_cycle.hpp has the rules.
struct AcceptBuild {
  Submission submission;
  LogPolicy default_policy{};
  std::string refusal;  ///< If set, only a repeat of an accepted submission gets its build.
  Acceptance operator()(Sql& sql) const;
};
struct AcceptRerun {
  Rerun request;
  LogPolicy default_policy{};
  std::string refusal;
  Acceptance operator()(Sql& sql) const;
};
struct TakeFindings { Findings findings; LogPolicy default_policy{}; QueueChanges operator()(Sql& sql) const; };
struct CancelBuild { BuildName build; std::string by; BuildRecord operator()(Sql& sql) const; };
struct CancelBuilds { std::string job; std::string by; std::vector<BuildRecord> operator()(Sql& sql) const; };
struct PinBuild { BuildName build; bool is_pinned = true; void operator()(Sql& sql) const; };
struct AnswerStages { BuildId build{}; std::vector<Approval> approvals; BuildName operator()(Sql& sql) const; };
struct SaveBuild { BuildRecord change; LogPolicy default_policy{}; Saved operator()(Sql& sql) const; };
struct Reserve { std::vector<Placement> made; std::vector<AttemptId> dropped; void operator()(Sql& sql) const; };
struct StartReserved { LogPolicy default_policy{}; void operator()(Sql& sql) const; };
struct DeleteOutboxEntries {
  std::string destination;
  std::uint64_t last = std::numeric_limits<std::int64_t>::max();
  void operator()(Sql& sql) const;
};
struct PutTail { LogTail tail; void operator()(Sql& sql) const; };
struct DeleteTails { std::vector<AttemptName> attempts; void operator()(Sql& sql) const; };
/// With the definitions that nothing needs any more.
struct DeleteBuilds { std::vector<ExpiredBuild> builds; void operator()(Sql& sql) const; };

/// Refused if the name has another key, unless that is the one that it `replaces`.
struct EnrolAgent {
  AgentRecord agent;
  std::optional<Digest> replaces;
  AgentRecord operator()(Sql& sql) const;
};
/// Remembers what the agent offers, to list it while it is offline.
struct DescribeAgent { Presence presence; void operator()(Sql& sql) const; };
struct DrainAgent { std::string name; bool draining = true; void operator()(Sql& sql) const; };
struct ReserveAgent { std::string name; Teams teams; void operator()(Sql& sql) const; };
struct RemoveAgent { std::string name; void operator()(Sql& sql) const; };
/// Does nothing if the name has another key by now, or none.
struct RetireAgent { std::string name; Digest fingerprint; void operator()(Sql& sql) const; };
/// Does nothing if the agent has been removed meanwhile.
struct PutSpawnedHost { SpawnOrder order; void operator()(Sql& sql) const; };

struct AddToken { TokenRecord record; std::string token; void operator()(Sql& sql) const; };
struct RevokeToken { std::string name; void operator()(Sql& sql) const; };
/// Does nothing unless the token is a session.
struct EndSession { std::string token; void operator()(Sql& sql) const; };
struct ReplaceAdminToken { std::string token; void operator()(Sql& sql) const; };
/// These two take a secret_id().
struct PutSecret { fs::path home; std::string id; std::string value; void operator()(Sql& sql) const; };
struct RemoveSecret { std::string id; void operator()(Sql& sql) const; };
struct AddAuditEntry { AuditEntry entry; void operator()(Sql& sql) const; };

struct PutTool { ToolRecord tool; ToolRecord operator()(Sql& sql) const; };
struct RemoveTool { std::string name; void operator()(Sql& sql) const; };
/// These two answer with all the mirrors.
struct PutMirror { MirrorRecord mirror; bool keeps_teams = false; std::vector<MirrorRecord> operator()(Sql& sql) const; };
struct RemoveMirror { std::string name; std::vector<MirrorRecord> operator()(Sql& sql) const; };

/// Makes a backup's store fit to start from, though its master may have gone on since.
struct Restore { Timestamp taken_at; bool leaps = true; Restoration operator()(Sql& sql) const; };
// clang-format on

}  // namespace drover::store
