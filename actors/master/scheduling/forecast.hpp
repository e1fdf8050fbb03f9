// Guesses which queued builds will start in the next seconds, and where, so that they can be
// reserved. A wrong guess costs only the commit that a start would have waited for anyway.
#pragma once

#include <vector>

#include "actors/master/scheduling/build_queue.hpp"

namespace drover {

/// Looks further ahead the longer a commit may take. Keeps to the present reservations where it
/// can.
std::vector<Placement> forecast_starts(const BuildQueue& queue, BuildQueue::Time now,
                                       Duration commit_time = {});

}  // namespace drover
