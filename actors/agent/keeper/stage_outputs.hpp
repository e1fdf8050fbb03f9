// Reads the values that a stage hands on from the file that $STAGE_OUTPUT names.
#pragma once

#include <functional>

#include "actors/platform/file.hpp"
#include "messages/assignment.hpp"

namespace drover {

/// The last NAME=VALUE line of each output that the stage declares, with its secrets masked. It
/// tells `say` what it passes over. Throws an Error for a file that is too large, or isn't text.
Variables read_outputs(const fs::path& file, const Assignment& assignment,
                       const std::function<void(const std::string&)>& say);

}  // namespace drover
