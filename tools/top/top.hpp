// `drover top`: the farm, live, on the whole screen.
#pragma once

#include "tools/cli/command.hpp"

namespace drover::top {

/// Ends the process itself, once it has asked the master anything.
int run_top(const cli::Arguments& arguments);

}  // namespace drover::top
