// Reads and writes builds and their attempts. life_cycle.hpp has the rules for changing them.
#pragma once

#include "actors/master/store/sql.hpp"
#include "messages/farm.hpp"
#include "messages/scheduling.hpp"

namespace drover {

/// Gives the build and its attempt their ids and the build its number, and returns it.
BuildRecord insert_build(Sql& sql, BuildRecord build, const std::string& idempotency_key);
/// Stores all that may change after a build was accepted. A finished build never changes.
void update_build(Sql& sql, const BuildRecord& build);
/// Likewise. A build that is finished after this counts the attempt's bytes.
void update_attempt(Sql& sql, const AttemptRecord& attempt);

std::optional<BuildRecord> find_build(Sql& sql, BuildId id);
std::optional<BuildRecord> find_build(Sql& sql, AttemptId id);
std::optional<BuildRecord> find_build_by_key(Sql& sql, const std::string& job,
                                             const std::string& idempotency_key);
/// The job's latest if `number` is unset. Throws if there is none.
BuildRecord get_build(Sql& sql, const std::string& job, std::optional<std::uint64_t> number);
std::vector<BuildRecord> list_builds(Sql& sql, const BuildQuery& query);

std::vector<QueuedAttempt> queued_attempts(Sql& sql);
std::vector<Placement> running_attempts(Sql& sql);
/// Where the latest builds ran, oldest first.
std::vector<Placement> recent_placements(Sql& sql);

bool is_queue_paused(Sql& sql);
void pause_queue(Sql& sql, bool paused);

}  // namespace drover
