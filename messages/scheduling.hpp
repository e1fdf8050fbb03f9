// The values that the master's actors exchange about who runs what.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/build.hpp"

namespace drover {

/// What the store keeps of an agent. All but its identity and `draining` is from its last Hello.
struct AgentRecord {
  std::string name;
  Digest fingerprint;
  std::vector<std::string> labels;
  std::uint32_t executors = 0;
  bool once = false;
  bool draining = false;
  std::vector<std::string> allowed_labels;  ///< Its join token's limit. Empty for none.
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
  std::string tools;  ///< The same for all jobs that use the same jars. Empty if it uses none.
};

struct QueuedAttempt {
  AttemptId id{};
  BuildName name;
  std::string labels;

  static QueuedAttempt of(const BuildRecord& build) {
    return {build.attempt.id, build.name, build.attempt.labels};
  }
};

/// An attempt and the agent that it goes to.
struct Placement {
  AttemptId id{};
  BuildName name;
  std::string agent;
  std::string ledger;
  Digest fingerprint;  ///< The agent's. Its name may pass to another.
};

/// By a clock that nobody sets. Known only in the process that started the attempt.
using SteadyStart = std::optional<std::chrono::steady_clock::time_point>;

struct Ending {
  Outcome outcome;
  std::vector<StepRecord> steps;
  LogStatus log;
  std::uint64_t artifact_bytes = 0;  ///< They count against the history limit.
  Traffic fetched;
  SteadyStart began;
};

}  // namespace drover
