// A master of a farm in a database: it stands by, runs the farm while it has the lease, and then
// stands by again.
#pragma once

#include "config/settings/master_settings.hpp"
#include "tools/cli/homes.hpp"

namespace drover::cli {

/// Ends only by throwing, Interrupted as a rule.
[[noreturn]] void take_turns(MasterSettings settings, const EndpointsFile& endpoints);

}  // namespace drover::cli
