// The actors of pools. None of these messages leaves the process.
#pragma once

#include "messages/interface.hpp"

namespace drover {

/// A pool has been committed.
struct LookForPools {};

using PoolsActor = Interface<Takes<LookForPools>>;

}  // namespace drover
