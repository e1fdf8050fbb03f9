// Whether a connection still lives, and when it was last heard. Safe to use from any thread.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <utility>
#include <vector>

#include "messages/ids.hpp"

namespace drover {

class Liveness {
 public:
  void note_arrival() { heard_ = Clock::now(); }
  Duration silence() const {
    const Clock::time_point heard = heard_;
    return std::chrono::duration_cast<Duration>(Clock::now() - heard);
  }

  bool has_ended() const { return ended_; }

  /// Calls `ended` once: at the end, or now if that has come.
  void on_end(std::function<void()> ended) {
    if (const std::lock_guard lock(mutex_); !ended_) {
      waiting_.push_back(std::move(ended));
      return;
    }
    ended();
  }

  void end() {
    std::unique_lock lock(mutex_);
    ended_ = true;
    const auto waiting = std::exchange(waiting_, {});
    lock.unlock();
    for (const auto& ended : waiting) {
      ended();
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  std::atomic<Clock::time_point> heard_ = Clock::now();
  std::atomic<bool> ended_ = false;
  std::mutex mutex_;
  std::vector<std::function<void()>> waiting_;
};

}  // namespace drover
