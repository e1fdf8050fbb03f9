// Reads and writes the tails of logs; see actors/master/builds/tails.hpp.
#pragma once

#include <vector>

#include "actors/master/store/sql.hpp"
#include "actors/streams/writer/log_tail.hpp"

namespace drover {

void put_tail(Sql& sql, const LogTail& tail);
void delete_tail(Sql& sql, const AttemptName& attempt);

std::size_t count_tails(Sql& sql);
/// Those whose attempts no longer run. One that no kept log ends with has a size of zero.
std::vector<LogTail> ended_tails(Sql& sql);

}  // namespace drover
