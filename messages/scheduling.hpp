// The values that the master's actors exchange about who runs what.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/build.hpp"

namespace drover {

/// What the store keeps of an agent. What it offers is from its last Hello.
struct AgentRecord {
  std::string name;
  Digest fingerprint;
  std::vector<std::string> labels;
  std::uint32_t executors = 0;
  bool once = false;
  bool draining = false;
  std::vector<std::string> allowed_labels;  ///< Its join token's limit. Empty for none.
  Teams teams;                              ///< Those that it is reserved for.
};

/// What a session knows of its agent just now.
struct Presence {
  std::string agent;
  bool online = false;
  std::vector<std::string> labels;
  std::uint32_t executors = 0;
  bool once = false;
  std::string trouble;
  std::string ledger;
  Digest fingerprint;
  Shortcomings shortcomings;

  static Presence offline(const AgentRecord& record) {
    return {record.name, false, record.labels,     record.executors, record.once,
            "",          "",    record.fingerprint};
  }
};

/// The part of a job that decides when and where its attempts start.
struct JobRules {
  std::string job;
  bool enabled = true;
  int priority = 0;
  std::optional<std::uint32_t> max_concurrent;
  std::string jars_key;  ///< The same for all jobs that use the same jars. Empty if it uses none.
  std::string team;
};

/// What a build takes with its first attempt, and holds until it ends.
struct Claims {
  std::string lock;
  std::vector<std::string> stage_locks;  ///< Those that its stages may want meanwhile.
  bool is_one_attempt = true;            ///< If so, all is free when that attempt's executor is.

  bool operator==(const Claims&) const = default;
};

/// What the scheduler knows of a build.
struct BuildTicket {
  BuildId id{};
  BuildName name;
  Claims claims;
};

/// An attempt and the agent that it goes to.
struct Placement {
  AttemptId id{};
  BuildId build{};
  BuildName name;
  std::string agent;
  std::string ledger;
  Digest fingerprint;  ///< The agent's. Its name may pass to another.
  std::string lock;
  std::uint32_t workspace_slot = 0;  ///< See SharedWorkspace.
  bool is_reserved = false;  ///< It was committed ahead, so the attempt may be sent at once.

  bool operator==(const Placement&) const = default;

  static Placement of(const BuildRecord& build, const AttemptRecord& attempt) {
    return {attempt.id,     build.id,          build.name,   attempt.agent,
            attempt.ledger, attempt.agent_key, attempt.lock, attempt.workspace_slot};
  }
  /// Of an attempt that has no lock, and takes the place of an earlier one.
  static Placement after(const BuildRecord& build, const AttemptRecord& earlier, AttemptId heir) {
    Placement placement = of(build, earlier);
    placement.id = heir;
    placement.lock.clear();
    return placement;
  }
};

struct QueuedAttempt {
  AttemptId id{};
  std::string labels;
  std::string lock;
  bool shares_workspace = false;
  std::string preferred_agent;           ///< It has the attempt's inputs.
  std::optional<Placement> reservation;  ///< It was committed with the attempt.
  Needs needs;
};

/// Attempts of one build that can start. Those that the scheduler knows already change nothing.
struct Enqueue {
  BuildTicket build;
  std::vector<QueuedAttempt> attempts;
};

/// An unfinished build, as the store has it.
struct OpenBuild {
  Enqueue queued;
  bool has_begun = false;
  bool needs_actor = false;                   ///< More than a placement may be due.
  std::optional<Placement> shared_workspace;  ///< One of its placements there.
};

struct Ending : Yield {
  Outcome outcome;
  Variables commits;
};

}  // namespace drover
