// Pools and their machines. pool_requests.hpp has what others ask about them.
#pragma once

#include "actors/master/store/sql.hpp"

namespace drover {

/// If it is a pool's, it has come, and its token is spent.
void note_machine_joined(Sql& sql, const std::string& agent);

}  // namespace drover
