// What an attempt's sandbox shows of its agent.
//
// The keeper and the agent trust the build's folder and the cache, so steps can write to neither,
// but for single files, which they can't replace with links.
#pragma once

#include "actors/agent/build_folder.hpp"
#include "actors/agent/keeper/isolation/sandbox.hpp"

namespace drover {

/// Also makes the files and folders that must be there before the sandbox is.
Sandbox::Layout lay_out_sandbox(const BuildFolder& folder, const Plan& plan, const Job& job);

}  // namespace drover
