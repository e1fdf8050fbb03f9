// Reads and writes builds. life_cycle.hpp has the rules for changing them.
#pragma once

#include "actors/master/store/sql.hpp"
#include "messages/farm.hpp"
#include "messages/scheduling.hpp"

namespace drover {

/// Gives the build its id and its number. Its attempts are left to save_attempt().
void insert_build(Sql& sql, BuildRecord& build, const Claims& claims,
                  const std::string& idempotency_key);
void add_approvals(Sql& sql, BuildId build, const std::vector<Approval>& approvals);
/// Stores what its actor may change. A finished build never changes, and counts its attempts'
/// bytes.
void update_build(Sql& sql, const BuildRecord& build);

void pin_build(Sql& sql, const BuildName& name, bool is_pinned);

bool is_unfinished(Sql& sql, BuildId id);
std::optional<BuildRecord> find_build(Sql& sql, BuildId id);
std::optional<BuildRecord> find_build_by_key(Sql& sql, const std::string& job,
                                             const std::string& idempotency_key);
/// The job's latest if `number` is unset. Throws if there is none.
BuildRecord get_build(Sql& sql, const std::string& job, std::optional<std::uint64_t> number);
/// `which` is what follows FROM builds.
std::vector<BuildRecord> select_builds(Sql& sql, const std::string& which, Sql::Values values);
/// In build_list.cpp.
std::vector<BuildRecord> list_builds(Sql& sql, const BuildQuery& query);

std::size_t count_queued(Sql& sql, const std::string& job);
std::vector<OpenBuild> open_builds(Sql& sql);
/// The builds that this one's end has queued, if they are queued still.
std::vector<Enqueue> queued_follow_ups(Sql& sql, const BuildName& build);

bool is_queue_paused(Sql& sql);
void pause_queue(Sql& sql, bool paused);

}  // namespace drover
