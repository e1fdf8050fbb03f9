// Runs a pool's `start` or `stop` command for one machine.
#pragma once

#include "actors/platform/process.hpp"
#include "actors/platform/stop_signal.hpp"
#include "messages/pool.hpp"

namespace drover {

struct Hook {
  std::string title;
  std::string script;
  Environment variables;  ///< Besides the master's own, but for those that begin with DROVER_.
  fs::path log;           ///< What it prints replaces this file, if it fails.
  /// Held while the shell runs. So a stop waits for a start that an earlier master has left.
  fs::path lock;
  Duration time_limit{};
  bool is_last = false;  ///< Its success removes the lock's file.

  /// Blocks, and throws an Error unless the shell succeeds in time. What the shell leaves running
  /// is left alone, and so is the shell itself when `leave` is raised.
  void run(const StopSignal& leave) const;
};

Hook start_hook(const PoolRecord& pool, const std::string& machine, const fs::path& home,
                const std::string& master_url, const std::string& token);
Hook stop_hook(const PoolRecord& pool, const std::string& machine, const fs::path& home);

}  // namespace drover
