// A git step is the script git/checkout.sh, run like any other step.
#pragma once

#include "actors/platform/process.hpp"
#include "messages/build.hpp"

namespace drover {

/// Puts the script in the step's folder, and returns its command. Throws Error if a variable has
/// made the step's folder lead out of the workspace, or has put a secret in the URL.
std::vector<std::string> prepare_checkout(const GitStep& step, const Environment& environment,
                                          const Variables& secrets, const fs::path& step_folder);

/// Adds what the script has checked out to the step's record.
void read_checkout(const fs::path& step_folder, StepRecord& record);

}  // namespace drover
