// What an agent does to a keeper. Every function blocks.
#pragma once

#include "actors/agent/build_folder.hpp"
#include "messages/java_launch.hpp"
#include "messages/result.hpp"
#include "messages/supply.hpp"

namespace drover {

struct KeeperHandle {
  Fd wake;             ///< Ends when the keeper does, or at once if there is none.
  pid_t child = 0;     ///< Zero unless this call started it.
  fs::path workspace;  ///< The plan's, unless that one can't be used.
};

/// Records the build's start and starts its keeper. If there is a record already it starts
/// nothing, and finds the keeper of that start.
KeeperHandle start_or_find_keeper(const BuildFolder& folder, Plan plan, const fs::path& program,
                                  const std::string& cancelled_by);

void cancel_keeper(const BuildFolder& folder, const std::string& by);
/// Cancels the build, and tells its keeper not to wait for room in the spool.
void dismiss_keeper(const BuildFolder& folder);
/// Does nothing if the step has had its answer.
void answer_java_step(const BuildFolder& folder, std::uint32_t step,
                      const Result<JavaLaunch>& launch);
/// The same for the build's tools.
void answer_for_tools(const BuildFolder& folder, const Result<ToolsReady>& ready);

/// The final account of a build whose keeper has gone. Unless the keeper finished its work and the
/// spools hold all it wrote, the build is lost, and what is left of its processes is killed.
KeeperProgress settle_build(const BuildFolder& folder, const Plan& plan);

}  // namespace drover
