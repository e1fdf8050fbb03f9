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

/// The part of a job that decides when and where its builds start.
struct JobRules {
  std::string job;
  bool enabled = true;
  int priority = 0;
  std::optional<std::uint32_t> max_concurrent;
  std::string tools;  ///< The same for all jobs that use the same jars. Empty if it uses none.
};

struct QueuedBuild {
  BuildId id{};
  BuildName name;
  std::string labels;
};

/// A build and the agent that it goes to.
struct Placement {
  BuildId id{};
  BuildName name;
  std::string agent;
  std::string ledger;
  Digest fingerprint;  ///< The agent's. Its name may pass to another.
};

}  // namespace drover
