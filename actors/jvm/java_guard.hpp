// The keeper's part of a java step: it makes others wait for the jars that haven't arrived.
//
// It holds a write lease on each placeholder, so the kernel blocks whoever opens one and raises
// SIGIO here. The guard then asks the cache for that jar, fills the placeholder, and lets go.
#pragma once

#include <chrono>
#include <list>
#include <optional>

#include "actors/platform/file.hpp"
#include "messages/java_launch.hpp"

namespace drover {

/// One for each build. It must live until the build's processes have ended.
class JavaGuard {
 public:
  using Clock = std::chrono::steady_clock;

  /// An opener may wait for `patience` before the advice is to hold.
  explicit JavaGuard(Clock::duration patience = safe_patience()) : patience_(patience) {}

  /// Call once before starting the command, with SIGIO blocked. Throws if it can't.
  void add(const JavaLaunch& launch);

  struct Advice {
    bool waiting = false;  ///< Call again within 20 ms. Otherwise SIGIO says when.
    bool hold = false;     ///< Don't start the command yet, and keep running processes stopped.
  };
  /// Never blocks for long.
  Advice attend();

 private:
  struct Guarded {
    Placeholder placeholder;
    fs::path step_folder;
    File file;
    std::optional<Clock::time_point> hold_from;  ///< Set once the jar is wanted.
    Clock::time_point ask_at;
    std::uint64_t filled = 0;
  };

  /// Well short of the time after which the kernel breaks a lease.
  static Clock::duration safe_patience();
  /// Does a slice of the work. True once the placeholder may be opened.
  static bool advance(Guarded& guarded);

  Clock::duration patience_;
  std::list<Guarded> guarded_;
};

}  // namespace drover
