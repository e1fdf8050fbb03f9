// The store's tables, as a list of migrations. A store's version is how many of them it has had.
#pragma once

#include "actors/master/store/sql.hpp"

namespace drover {

/// A copy of a shared store needs no syncs, since it is made anew at every start.
enum class Durability : std::uint8_t { full, none };

std::size_t newest_version();
std::size_t version_of(Sql& sql);
/// Throws Error for one that is later than this program's.
void check_version(std::size_t version);

/// Brings a store of any earlier version, or an empty one, up to `target`. One of a later version
/// than the newest is refused untouched.
void migrate(Sql& sql, std::size_t target, Durability durability);

}  // namespace drover
