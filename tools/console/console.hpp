// `drover console`: the command table again, one line at a time.
#pragma once

#include "tools/cli/command.hpp"

namespace drover::console {

/// Goes on after a command fails. From a pipe, it then ends with status 1.
int run_console(const cli::Arguments& arguments);

}  // namespace drover::console
