// Checks the artifacts and the test report that an agent has sent.
#pragma once

#include "actors/master/builds/conclusion.hpp"
#include "actors/master/context.hpp"
#include "actors/master/graph/orders.hpp"

namespace drover {

/// Leaves each of them verified, or removes it. Blocks, and throws if the disk fails.
Verdict verify_streams(const MasterContext& context, const AttemptOrder& order,
                       const Conclusion& conclusion);

}  // namespace drover
