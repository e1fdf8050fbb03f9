// The keeper's last task: packing the build's artifacts into their own spool.
#pragma once

#include <functional>

#include "actors/agent/build_folder.hpp"
#include "actors/agent/keeper/output.hpp"

namespace drover {

/// Lets the keeper attend to its orders for at most that long. False once packing must end.
using Attend = std::function<bool(Duration patience)>;

/// Returns the size of the archive, which is zero if there is no file. Waits while the spool is
/// full, and throws if it is told to end, or if the files pass a limit.
ByteOffset collect_artifacts(const BuildFolder& folder, const Plan& plan, const Job& job,
                             BuildOutput& log, const Fd& wake, const Attend& attend);

}  // namespace drover
