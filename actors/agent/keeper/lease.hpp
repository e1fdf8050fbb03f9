// A keeper's side of Assignment::lease. It errs on the early side, whatever holds the keeper up.
#pragma once

#include <algorithm>
#include <ctime>
#include <utility>

#include "messages/session.hpp"

namespace drover {

class LockLease {
 public:
  /// The keeper must look for renewals at least so often.
  static constexpr Duration look_interval = std::chrono::milliseconds(500);

  explicit LockLease(Duration length) : length_(length) {}

  bool is_look_due() const { return now() - looked_at_ >= look_interval; }

  /// For each look, with the number of renewals that have come since the last.
  void note_look(std::int64_t renewals) {
    const Duration previous = std::exchange(looked_at_, now());
    if (renewals > 0) {  // The first may have come just after the last look, and the rest in step.
      renewed_at_ = std::min(looked_at_, previous + (renewals - 1) * heartbeat_interval);
    }
  }

  bool has_run_out() const { return now() - renewed_at_ >= length_; }

 private:
  /// By a clock that goes on while the machine is suspended.
  static Duration now() {
    timespec time{};
    ::clock_gettime(CLOCK_BOOTTIME, &time);
    return std::chrono::duration_cast<Duration>(std::chrono::seconds(time.tv_sec) +
                                                std::chrono::nanoseconds(time.tv_nsec));
  }

  Duration length_;
  Duration looked_at_ = now();
  Duration renewed_at_ = looked_at_;
};

}  // namespace drover
