// What a team's job may refer to, so that defining one gives no way to what others have.
#pragma once

#include "actors/master/store/sql.hpp"
#include "messages/farm.hpp"
#include "messages/tool.hpp"

namespace drover {

/// A condition on the column `job`, with the teams as JSON in the given parameter.
std::string is_job_of_teams(int parameter);

/// For a job that is about to be stored by an admin of `authors`. These throw a refusal.
void check_team_rules(Sql& sql, const Job& job, const Teams& authors);
/// A removed job's name is its team's until the last of its builds has gone.
void check_name_is_free(Sql& sql, const std::string& name, const Teams& authors);
/// For a definition that is to run again, as a build of the job as it is now.
void check_still_of_team(Sql& sql, const Job& earlier);
/// For a mirror that is about to be stored.
void check_users_of(Sql& sql, const MirrorRecord& mirror);

/// Whether a success of `upstream` may start the job, and hand it files.
bool may_follow(Sql& sql, const Job& job, const std::string& upstream);

}  // namespace drover
