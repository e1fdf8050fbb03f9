// What `drover retry` takes over from a finished build.
#pragma once

#include "actors/master/graph/standings.hpp"
#include "messages/farm.hpp"

namespace drover {

/// Gives `again` the attempts and the answers of the stages that it doesn't run. Throws Error if
/// it would run none.
void take_over(const Standings& earlier, const Rerun& request, BuildRecord& again);

}  // namespace drover
