// What eviction needs to know of a thing in the cache.
#pragma once

#include <chrono>

#include "actors/platform/file.hpp"

namespace drover {

/// The time of last use outlives the agent as the time of the thing's folder.
struct Usage {
  using Clock = std::chrono::system_clock;

  std::uint64_t bytes = 0;
  Clock::time_point last_use;

  static Clock::time_point last_use_of(const fs::path& folder) {
    return Clock::from_time_t(fs::last_write_time(folder));
  }

  static Clock::time_point use_now(const fs::path& folder) {
    const auto now = Clock::now();
    boost::system::error_code not_there_yet;
    fs::last_write_time(folder, Clock::to_time_t(now), not_there_yet);
    return now;
  }
};

}  // namespace drover
