// What a master counts over its whole life, and so beyond the life of any one actor. Thread-safe.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

namespace drover {

class Latencies {
 public:
  using Seconds = std::chrono::duration<double>;
  static constexpr std::array bounds{0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 5.0};
  static constexpr std::size_t recent_count = 16;

  struct Reading {
    std::uint64_t count = 0;
    Seconds sum{};
    std::array<std::uint64_t, bounds.size()> within{};  ///< How many took at most each bound.
    Seconds recent_median{};  ///< Of the last few that ended within five minutes.
    Seconds recent_longest{};
    Seconds longest_running{};
  };

  void add(Seconds latency);
  /// Something counts as running for as long as the result is held.
  [[nodiscard]] std::shared_ptr<void> running();
  Reading read() const;

 private:
  using Clock = std::chrono::steady_clock;

  mutable std::mutex mutex_;
  Reading totals_;
  std::deque<std::pair<Clock::time_point, Seconds>> recent_;
  std::multiset<Clock::time_point> running_since_;
};

class Tally {
 public:
  void add(std::string_view name);
  std::map<std::string, std::uint64_t> read() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::uint64_t> counts_;
};

/// The counters that charts are made of, at one moment.
struct Activity {
  std::chrono::steady_clock::duration uptime{};
  std::uint64_t log_bytes = 0;
  std::uint64_t syncs = 0;
  Latencies::Seconds sync_time{};
  std::uint64_t commits = 0;
  Latencies::Seconds commit_time{};
};

class ActivityLog {
 public:
  static constexpr std::chrono::seconds interval{2};
  static constexpr std::size_t length = 300;

  void add(const Activity& sample);
  std::vector<Activity> read() const;

 private:
  mutable std::mutex mutex_;
  std::deque<Activity> samples_;
};

struct Meters {
  const std::chrono::steady_clock::time_point since = std::chrono::steady_clock::now();
  std::atomic<std::uint64_t> log_bytes = 0;
  std::atomic<std::uint64_t> unsynced_log_bytes = 0;
  Latencies log_syncs;
  std::atomic<std::uint64_t> barriers = 0;
  Latencies commits;
  std::atomic<std::uint64_t> reserved_starts = 0;
  Tally results;
  Tally stage_results;
  Tally looks;            ///< At repositories: ok or failed.
  Tally webhooks;         ///< taken or refused
  Tally deliveries;       ///< From the outbox: sent, failed or dropped.
  Tally bucket_requests;  ///< By method, or failed.
  ActivityLog history;

  Activity activity() const;
};

/// This process's.
Meters& meters();

}  // namespace drover
