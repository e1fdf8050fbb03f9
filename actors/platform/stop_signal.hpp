// Lets one thread end the waits of others, which meanwhile never wake up to look.
#pragma once

#include <atomic>
#include <chrono>

#include "actors/platform/file.hpp"

namespace drover {

class StopSignal {
 public:
  StopSignal();

  /// Ends every wait, now and from now on.
  void raise();
  const std::atomic<bool>& is_raised() const { return is_raised_; }

  /// Whether `event`, as poll() knows it, came on `fd` before the deadline and the signal.
  bool await(int fd, short event, std::chrono::steady_clock::time_point deadline) const;

 private:
  Fd bell_;
  std::atomic<bool> is_raised_ = false;
};

}  // namespace drover
