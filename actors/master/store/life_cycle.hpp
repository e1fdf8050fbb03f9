// Every way in which a stored build changes: queued → running → finished, with two side roads.
// Each function is one atomic change, looks at the stored state first, and may be repeated.
#pragma once

#include "actors/master/store/sql.hpp"
#include "actors/master/store/values.hpp"
#include "messages/farm.hpp"
#include "messages/scheduling.hpp"

namespace drover {

Acceptance accept_build(Sql& sql, const Submission& submission, LogPolicy default_policy);

/// `home` has the key to the secrets.
Start start_attempt(Sql& sql, const Placement& placement, const fs::path& home = {});

/// Finishes a queued build, and marks a running one. Throws if the build has finished.
BuildRecord cancel_build(Sql& sql, const BuildName& name, const std::string& by);

/// Takes back an assignment that was never sent. Returns the attempt unless it has been cancelled.
std::optional<QueuedAttempt> requeue_attempt(Sql& sql, AttemptId id);

/// An attempt that a backup caught queued may have run since, and none starts twice. So its build
/// is lost, and a new one takes its place.
void replace_after_restore(Sql& sql, AttemptId id);

/// Ends the build too. Returns what this has queued and is still queued: those of the jobs that
/// come after a success, or the repeat of a lost build whose job asks for one.
std::vector<QueuedAttempt> finish_attempt(Sql& sql, AttemptId id, const Ending& ending,
                                          LogPolicy default_policy = LogPolicy::batched);

}  // namespace drover
