// Reads and writes attempts.
#pragma once

#include "actors/master/store/sql.hpp"
#include "messages/scheduling.hpp"

namespace drover {

/// Adds the attempt, or stores all that may have changed in it, and gives it its id. A finished
/// attempt never changes.
void save_attempt(Sql& sql, BuildId build, AttemptRecord& attempt);

std::vector<AttemptRecord> attempts_of(Sql& sql, BuildId build);
std::optional<AttemptRecord> find_attempt(Sql& sql, AttemptId id);
/// Nothing until an attempt has got this position in the build's log, which must not be zero.
std::optional<AttemptRecord> find_logged_attempt(Sql& sql, BuildId build, std::uint32_t position);

std::vector<QueuedAttempt> queued_attempts_of(Sql& sql, BuildId build);
std::vector<Placement> running_attempts(Sql& sql);
/// Where the latest attempts ran, oldest first.
std::vector<Placement> recent_placements(Sql& sql);
std::optional<Placement> placement_in_shared_workspace(Sql& sql, BuildId build);

/// The files of the build's finished attempts, which may be those of builds that it retries.
std::vector<AttemptName> files_of(Sql& sql, BuildId build);
/// The builds that have these files.
std::vector<BuildId> users_of(Sql& sql, const AttemptName& files);

/// The stage's test report in the job's latest earlier build that has one.
std::optional<AttemptName> previous_report(Sql& sql, const AttemptName& attempt);
/// The stage's other reports of the same code: in this build, in its retries and those that it
/// retries, and in builds that checked out the same commits. The nearest `limit` of them.
std::vector<AttemptName> peer_reports(Sql& sql, BuildId build, const AttemptName& attempt,
                                      std::size_t limit);

}  // namespace drover
