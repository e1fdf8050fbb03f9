// Reads and writes reservations; see actors/master/scheduling/reservations.hpp. One goes by itself
// when its attempt is next saved.
#pragma once

#include <vector>

#include "actors/master/store/sql.hpp"
#include "messages/scheduling.hpp"

namespace drover {

/// Does nothing, and returns false, unless the attempt is queued and the agent a lasting member.
bool put_reservation(Sql& sql, const Placement& placement);
void delete_reservation(Sql& sql, AttemptId attempt);

bool is_reserved(Sql& sql, AttemptId attempt);
std::vector<Placement> list_reservations(Sql& sql);

}  // namespace drover
