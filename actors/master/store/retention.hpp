// Which finished builds are no longer kept. The cost of asking doesn't grow with the history.
#pragma once

#include <set>

#include "actors/master/store/sql.hpp"
#include "actors/master/store/values.hpp"
#include "messages/build.hpp"

namespace drover {

/// At most `limit` builds: those past their job's `keep`, which counts for each ref, those of refs
/// that are long gone, and then the oldest of all until their files fit `history_limit`. Age and
/// the limit spare the last build of a job or a branch, which says how it stands.
std::vector<ExpiredBuild> expired_builds(Sql& sql, std::uint64_t history_limit, Timestamp now,
                                         std::size_t limit);

void delete_builds(Sql& sql, const std::vector<ExpiredBuild>& builds);

/// Definitions that neither a job's version nor a build refers to.
bool has_unused_definitions(Sql& sql);
void delete_unused_definitions(Sql& sql);

/// The jars and tools of every job and unfinished build. It reads all their definitions, and the
/// tools' listings in `store_folder`.
std::set<Digest> needed_blobs(Sql& sql, const fs::path& store_folder);

}  // namespace drover
