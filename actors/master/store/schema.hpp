// The store's tables, as a list of migrations. A store's version is how many of them it has had.
#pragma once

#include "actors/master/store/sql.hpp"

namespace drover {

/// Brings a store of any earlier version, or an empty one, up to date. One of a later version is
/// refused untouched.
void migrate(Sql& sql);

}  // namespace drover
