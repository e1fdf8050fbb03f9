// The jobs that have a `source`: which repository each has, what was last seen of its refs, and the
// builds that wait for a watcher to find their commit.
#pragma once

#include "actors/master/store/sql.hpp"
#include "actors/master/store/values.hpp"

namespace drover {

/// Without a source, all the job's refs count as gone.
void put_source(Sql& sql, const std::string& job, const std::optional<Source>& source,
                const std::string& team = {});
/// Has the job's watcher look, if it has one.
void wake_watcher(Sql& sql, const std::string& job);
/// From now on, a tag that it hasn't seen is a new one.
void note_old_refs_known(Sql& sql, const std::string& job);

/// Empty if the job has no source.
std::string repository_of(Sql& sql, const std::string& job);

/// False if the ref had that head already.
bool put_head(Sql& sql, const std::string& job, const std::string& ref, const std::string& commit);
void mark_gone(Sql& sql, const std::string& job, const std::string& ref);

void add_due_build(Sql& sql, const std::string& job, const DueBuild& build);
std::size_t count_due_builds(Sql& sql, const std::string& job);
/// False if it is no longer due.
bool take_due_build(Sql& sql, std::uint64_t id);

}  // namespace drover
