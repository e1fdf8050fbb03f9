// What the store's requests carry and answer with, besides the values in messages/.
#pragma once

#include <chrono>

#include "messages/farm.hpp"
#include "messages/scheduling.hpp"

namespace drover {

/// A connection to the database. Outside this folder it is only ever a name.
class Sql;

/// What the master's actors start from.
struct Snapshot {
  bool paused = false;
  std::vector<JobRules> jobs;
  std::vector<AgentRecord> agents;
  std::vector<QueuedAttempt> queued;
  std::vector<Placement> running;
  std::vector<Placement> recent;
};

struct Acceptance {
  BuildRecord build;
  JobRules rules;
  bool is_new = false;  ///< False if the idempotency key had made this build before.
};

struct Start {
  /// Unset if the attempt is not this agent's to run: it has finished, or gone back to the queue.
  std::optional<BuildRecord> build;
  std::string definition;
  bool is_first = false;  ///< It was queued until now.
  SteadyStart began;
  Job job;
  Variables secrets;
  bool has_run = false;  ///< It has finished on an agent, and its actor crashed just then.
};

struct ExpiredBuild {
  BuildId id{};
  BuildName name;
  std::uint64_t stored_bytes = 0;  ///< Its log and its artifacts.
};

/// A schedule whose plan has run out.
struct Firing {
  std::string job;
  Timestamp due_at;
  Timestamp next_at;
  /// Unset if no build is called for. Submitting it twice makes one build.
  std::optional<Submission> submission;
  std::string trouble;  ///< Why the schedule can't be followed. Usually empty.
};

struct SecretRecord {
  std::string name;
  Timestamp set_at;
};

/// The builds that a backup caught unfinished.
struct Restoration {
  std::size_t running = 0;  ///< They are lost now.
  std::size_t queued = 0;   ///< They are lost too, and queued again under new numbers.
  bool has_leapt = false;
};

}  // namespace drover
