// The console's `watch`: one command, again and again.
#pragma once

#include "tools/cli/command.hpp"

namespace drover::console {

/// `words` are those after "watch". A terminal shows the latest output in place, and anything else
/// gets one after another. Returns the last status. Throws UsageError, or Interrupted.
int watch(std::vector<std::string> words, const cli::Arguments& inherited);

}  // namespace drover::console
