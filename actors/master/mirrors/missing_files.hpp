// The files that upstream has just said it lacks, so that builds which look for the same ones at
// the same time ask only once.
#pragma once

#include <chrono>
#include <map>
#include <string>

namespace drover {

class MissingFiles {
 public:
  using Time = std::chrono::steady_clock::time_point;

  void add(const std::string& path, Time asked_at) {
    if (asked_at_.size() >= count_limit) {
      asked_at_.clear();
    }
    asked_at_[path] = asked_at;
  }

  void erase(const std::string& path) { asked_at_.erase(path); }

  /// An answer from before `since` doesn't count, as the file may have been published by then.
  bool contains(const std::string& path, Time since, Time now) const {
    const auto found = asked_at_.find(path);
    return found != asked_at_.end() && found->second > since && now - found->second < memory;
  }

 private:
  static constexpr std::size_t count_limit = 100'000;
  static constexpr std::chrono::seconds memory{5};

  std::map<std::string, Time> asked_at_;
};

}  // namespace drover
