// Every way in which a stored build changes: queued → running → finished, with two side roads.
// Each function is one atomic change, looks at the stored state first, and may be repeated.
#pragma once

#include "actors/master/state/sql.hpp"
#include "messages/farm.hpp"
#include "messages/scheduling.hpp"

namespace drover {

struct Acceptance {
  BuildRecord build;
  JobRules rules;
  bool is_new = false;  ///< False if the idempotency key had made this build before.
};
Acceptance accept_build(Sql& sql, const Submission& submission, LogPolicy default_policy);

struct Start {
  /// Unset if the build is not this agent's to run: it has finished, or gone back to the queue.
  std::optional<BuildRecord> build;
  std::string definition;
  bool is_first = false;  ///< It was queued until now.
  Job job;
  Variables secrets;
  // If the build has finished, for an actor that crashed before it could pass these on.
  bool has_run = false;
  std::vector<QueuedBuild> sequels;  ///< What finish_build() returned, and is still queued.
};
/// `home` has the key to the secrets.
Start start_build(Sql& sql, const Placement& placement, const fs::path& home = {});

/// Finishes a queued build, and marks a running one. Throws if the build has finished.
BuildRecord cancel_build(Sql& sql, const BuildName& name, const std::string& by);

/// Takes back an assignment that was never sent. Returns the build unless it has been cancelled.
std::optional<QueuedBuild> requeue_build(Sql& sql, BuildId id);

struct Ending {
  Outcome outcome;
  std::vector<StepRecord> steps;
  LogStatus log;
  std::uint64_t artifact_bytes = 0;  ///< They count against the history limit.
  Traffic fetched;
};
/// Returns the builds that this queues: those of the jobs that come after a success, or the repeat
/// of a lost build whose job asks for one.
std::vector<QueuedBuild> finish_build(Sql& sql, BuildId id, const Ending& ending,
                                      LogPolicy default_policy = LogPolicy::batched);

}  // namespace drover
