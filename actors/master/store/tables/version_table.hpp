// The latest definitions that each job has had, and who gave them.
#pragma once

#include "actors/master/store/sql.hpp"

namespace drover {

void add_version(Sql& sql, const std::string& job, const Digest& definition, const std::string& by);
void delete_versions(Sql& sql, const std::string& job);

}  // namespace drover
