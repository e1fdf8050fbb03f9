// A workspace that stays one build's from stage to stage. The master picks its slot, and the file
// -owner/NAME beside it holds the number of the build that has it. Whoever reads or changes either
// holds a lock on that file. All of this blocks.
#pragma once

#include "actors/agent/plan.hpp"
#include "actors/platform/trees.hpp"

namespace drover {

/// In place of prepare_workspace(), which only the build's first stage here does, and a `clean`
/// one. Nothing if an earlier stage's files have gone.
std::optional<std::vector<SetAside>> enter_shared_workspace(const Plan& plan, bool clean);

/// Does nothing if another build has it by now.
void leave_shared_workspace(const fs::path& workspace, std::uint64_t build_number);

/// Whether a build has it. One whose end was never heard of loses it after 30 days.
bool is_owned(const fs::path& workspace);
/// As remove_workspace(), unless it is owned.
void remove_unless_owned(const fs::path& workspace);

}  // namespace drover
