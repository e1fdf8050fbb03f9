// An agent's keepers, and its records of the attempts that they run: all that a runner needs of the
// machine to see an attempt through. Any thread may call, and every call but watch() blocks.
#pragma once

#include <sys/types.h>

#include "actors/agent/agent_home.hpp"
#include "actors/platform/pipe_watcher.hpp"
#include "messages/java_launch.hpp"
#include "messages/result.hpp"
#include "messages/supply.hpp"

namespace drover {

struct KeeperHandle {
  Fd wake;             ///< Ends when the keeper does, or at once if there is none.
  pid_t child = 0;     ///< Zero unless this call started it.
  fs::path workspace;  ///< The plan's, unless that one can't be used.
};

class Keepers {
 public:
  virtual ~Keepers() = default;

  virtual Holdings holdings() = 0;

  /// Records the attempt's start and starts its keeper. If there is a record already it starts
  /// nothing, and finds the keeper of that start.
  virtual KeeperHandle start_or_find(Plan plan, const std::string& cancelled_by) = 0;

  /// `hear` gets what the keeper writes to its wake pipe, and an empty text once it has gone.
  virtual PipeWatcher::Watch watch(PipeWatcher& watcher, Fd wake, AttemptId /*id*/,
                                   std::function<void(std::string)> hear) {
    return watcher.watch(std::move(wake), std::move(hear));
  }

  virtual KeeperProgress progress(AttemptId id) = 0;
  virtual void cancel(AttemptId id, const std::string& by) = 0;

  virtual void renew_lease(AttemptId id) = 0;
  /// Cancels the attempt, and tells its keeper not to wait for room in the spool.
  virtual void dismiss(AttemptId id) = 0;

  /// The final account of an attempt whose keeper has gone. Unless the keeper finished its work and
  /// the spools hold all it wrote, the attempt is lost, and what is left of its processes is
  /// killed.
  virtual KeeperProgress settle(const Plan& plan, pid_t child) = 0;

  /// Removes the record.
  virtual void remove(AttemptId id) = 0;
};

/// Keepers that are processes of `program`, or of its small companion. `home` must outlive them.
std::unique_ptr<Keepers> keeper_processes(const AgentHome& home, const fs::path& program);

/// Does nothing if the step has had its answer.
void answer_java_step(const BuildFolder& folder, std::uint32_t step,
                      const Result<JavaLaunch>& launch);

/// The same for the attempt's tools and its inputs.
void answer_for_tools(const BuildFolder& folder, const Result<ToolsReady>& ready);
void answer_for_inputs(const BuildFolder& folder, const Result<InputsReady>& ready);
void announce_commits(const BuildFolder& folder, const Variables& commits);

}  // namespace drover
