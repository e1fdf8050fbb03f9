// The keeper's last task: packing the build's artifacts into their own spool.
#pragma once

#include "actors/agent/keeper/loop.hpp"

namespace drover {

/// Returns the size of the archive, which is zero if there is no file. Waits while the spool is
/// full. Throws if the build is cancelled or its keeper must stop, or if the files pass a limit.
ByteOffset collect_artifacts(const BuildFolder& folder, const Plan& plan, const Job& job,
                             BuildOutput& log, KeeperLoop& loop);

}  // namespace drover
