// One attempt's sandbox. bubblewrap makes it, around a first process that only waits, and each step
// then enters it. So steps share their processes, /tmp and loopback, as they would outside.
//
// It ends, with all that runs in it, when this object or its process does.
#pragma once

#include <functional>
#include <set>

#include "actors/platform/process.hpp"

namespace drover {

class Sandbox {
 public:
  /// Besides the system's folders, each path is seen at its own place. What is missing is left out.
  struct Layout {
    std::vector<fs::path> given;   ///< Read-only, like the system's.
    std::vector<fs::path> hidden;  ///< Folders that may lie below those.
    std::vector<fs::path> readable;
    std::vector<fs::path> blanked;  ///< Files below the readable ones, which become /dev/null.
    std::vector<fs::path> writable;
    bool has_network = true;
  };

  /// Throws an Error that says why if it can't be made.
  explicit Sandbox(const Layout& layout);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  /// Calls `prepare` inside, and starts the command there, with no privileges. The process that is
  /// returned stays outside, and ends as the command does. The caller must reap it.
  pid_t start(Command command, const std::function<void()>& prepare, bool needs_network) const;

  /// A TCP socket of the network inside.
  Fd make_socket() const;

  /// Those that are not the steps'.
  std::set<pid_t> own_processes() const { return {bubblewrap_, first_}; }

 private:
  bool enter(bool with_its_network) const;
  void end();

  bool has_network_;
  Fd line_;  ///< To the first process, which echoes what it gets until this is closed.
  pid_t bubblewrap_ = 0;
  pid_t first_ = 0;
  // The keeper reaps whatever ends, so only these can't come to mean other processes.
  Fd bubblewrap_handle_;
  Fd handle_;
};

/// Why this machine can't make one. Empty if it can. The first call blocks, as it tries.
const std::string& sandbox_trouble();

}  // namespace drover
