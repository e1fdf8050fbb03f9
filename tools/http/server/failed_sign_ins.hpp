// Counts the refused tokens of each address, a minute at a time.
#pragma once

#include <chrono>
#include <map>
#include <string>

namespace drover::http {

class FailedSignIns {
 public:
  using Time = std::chrono::steady_clock::time_point;

  static constexpr std::size_t limit = 60;
  static constexpr std::chrono::seconds window{60};
  /// Further addresses share one count.
  static constexpr std::size_t address_limit = 10'000;

  /// Counts one more. False if that is past the limit.
  bool allows(const std::string& address, Time now) {
    if (now >= window_end_) {
      counts_.clear();
      window_end_ = now + window;
    }
    const bool has_own = counts_.size() < address_limit || counts_.contains(address);
    return ++counts_[has_own ? address : ""] <= limit;
  }

 private:
  std::map<std::string, std::size_t> counts_;
  Time window_end_;
};

}  // namespace drover::http
