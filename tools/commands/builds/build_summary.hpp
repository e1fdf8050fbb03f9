// The parts of a build's summary that `show` and `run` share.
#pragma once

#include "tools/cli/remote.hpp"

namespace drover::cli {

/// "Class.name", or the suite's name where there is no class.
std::string name_of_test(const Json& test);

/// The first of them, with their messages. Empty if none has failed.
std::string describe_failed_tests(Remote& master, const Json& build);

/// Each stage's result, time and wait, and the critical path. Empty for a build without stages.
std::string describe_stages(const Json& build);

}  // namespace drover::cli
