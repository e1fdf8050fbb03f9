// One thread that waits on pipes for a whole node, so that no actor has to.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

#include "actors/platform/file.hpp"

namespace drover {

class PipeWatcher {
 public:
  /// Gets what arrived, or nothing once the last writer has gone. It must not block.
  using Reader = std::function<void(std::string bytes)>;
  /// Keeps a pipe open and watched. The reader is never called once this is destroyed.
  using Watch = std::shared_ptr<void>;

  PipeWatcher();
  ~PipeWatcher();

  /// `pipe` must not block. One that has no writer to begin with is reported as ended.
  Watch watch(Fd pipe, Reader reader);

 private:
  struct Watched {
    Fd pipe;
    Reader reader;
  };
  void run();
  void drain(std::uint64_t key);
  void forget(std::uint64_t key);

  Fd epoll_;
  Fd stop_;
  std::recursive_mutex mutex_;
  std::map<std::uint64_t, Watched> watched_;
  std::uint64_t last_key_ = 0;
  std::thread thread_;
};

/// Opens a named pipe without blocking, and makes it if it is missing. `access` is O_RDONLY or
/// O_RDWR; with the latter the pipe never ends and a write never raises SIGPIPE.
Fd open_named_pipe(const fs::path& path, int access);

/// Writes one byte to a pipe that doesn't block. A full pipe has been poked enough.
void poke(const Fd& pipe);

}  // namespace drover
