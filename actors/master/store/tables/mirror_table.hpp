// The mirrors that operators have added. Their files are not in the store.
#pragma once

#include "actors/master/store/sql.hpp"
#include "messages/tool.hpp"

namespace drover {

/// Its secret must be set.
void put_mirror(Sql& sql, MirrorRecord mirror, bool keeps_teams);
void delete_mirror(Sql& sql, const std::string& name);
std::vector<MirrorRecord> list_mirrors(Sql& sql);

/// Throws an Error that names the first of the job's mirrors that there isn't.
void require_mirrors(Sql& sql, const Job& job);
/// Empty if it needs none, or has another URL by now. Throws Error if its secret can't be had.
std::string mirror_credentials(Sql& sql, const fs::path& home, const MirrorRecord& mirror);

}  // namespace drover
