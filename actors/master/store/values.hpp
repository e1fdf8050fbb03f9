// What the store's requests carry and answer with, besides the values in messages/.
#pragma once

#include <chrono>

#include "messages/farm.hpp"
#include "messages/outbox.hpp"
#include "messages/scheduling.hpp"

namespace drover {

/// A connection to the database. Outside this folder it is only ever a name.
class Sql;

/// One row of the store, as masters share it.
struct SharedRow {
  std::string table;
  std::string key;    ///< A JSON list.
  std::string value;  ///< A JSON object. Empty for a row that has gone.

  bool operator==(const SharedRow&) const = default;
};

/// What the master's actors start from.
struct Snapshot {
  bool paused = false;
  std::vector<JobRules> jobs;
  std::vector<AgentRecord> agents;
  std::vector<OpenBuild> builds;
  std::vector<Placement> running;
  std::vector<Placement> recent;
};

struct Acceptance {
  BuildRecord build;
  std::optional<Enqueue> queued;  ///< Unset if the idempotency key had made this build before.
  JobRules rules;
};

struct Saved {
  bool was_finished = false;            ///< Nothing was stored, as the build had ended already.
  std::vector<AttemptRecord> attempts;  ///< With their ids.
  std::vector<Enqueue> follow_ups;
};

/// What a watcher's findings have changed.
struct QueueChanges {
  std::vector<Enqueue> queued;
  std::vector<BuildRecord> cancelled;
};

/// An enabled job, as its repository's watcher needs it.
struct WatchedJob {
  Job job;
  Digest definition;
  bool knows_old_refs = false;  ///< The refs that were there when it was added have been stored.
  std::size_t queued = 0;       ///< Its builds that wait for an agent, and not for a user.
  std::vector<DueBuild> due;    ///< The oldest few.
};

struct ExpiredBuild {
  BuildId id{};
  BuildName name;
  std::uint64_t stored_bytes = 0;  ///< Its logs, artifacts and test reports.
  std::vector<AttemptName> files;  ///< Those that go with it, as no retry that stays has them.
};

/// A schedule whose plan has run out.
struct Firing {
  std::string job;
  Timestamp due_at;
  Timestamp next_at;
  /// Unset if no build is called for. Submitting it twice makes one build.
  std::optional<Submission> submission;
  /// In place of that, for a job with a source: settling it leaves the build to the watcher.
  bool makes_build_due = false;
  std::string trouble;  ///< Why the schedule can't be followed. Usually empty.
};

struct SecretRecord {
  std::string name;
  Timestamp set_at;
  std::string team;

  std::string id() const { return secret_id(team, name); }
};

/// The builds that a backup caught unfinished.
struct Restoration {
  std::size_t running = 0;  ///< They are lost now.
  std::size_t queued = 0;   ///< They are lost too, and queued again under new numbers.
  bool has_leapt = false;
};

}  // namespace drover
