#include "actors/platform/meters.hpp"

#include <algorithm>
#include <vector>

namespace drover {

void Latencies::add(Seconds latency) {
  const std::lock_guard lock(mutex_);
  ++totals_.count;
  totals_.sum += latency;
  for (std::size_t index = 0; index < bounds.size(); ++index) {
    totals_.within.at(index) += latency.count() <= bounds.at(index) ? 1 : 0;
  }
  recent_.emplace_back(Clock::now(), latency);
  if (recent_.size() > recent_count) {
    recent_.pop_front();
  }
}

std::shared_ptr<void> Latencies::running() {
  const std::lock_guard lock(mutex_);
  return {nullptr, [this, entry = running_since_.insert(Clock::now())](void*) {
            const std::lock_guard again(mutex_);
            running_since_.erase(entry);
          }};
}

Latencies::Reading Latencies::read() const {
  const std::lock_guard lock(mutex_);
  Reading reading = totals_;
  if (!running_since_.empty()) {
    reading.longest_running = Clock::now() - *running_since_.begin();
  }
  std::vector<Seconds> sorted;
  for (const auto& [ended, latency] : recent_) {
    if (Clock::now() - ended < std::chrono::minutes(5)) {
      sorted.push_back(latency);
    }
  }
  if (!sorted.empty()) {
    std::ranges::sort(sorted);
    reading.recent_median = sorted[(sorted.size() - 1) / 2];
    reading.recent_longest = sorted.back();
  }
  return reading;
}

void Tally::add(std::string_view name) {
  const std::lock_guard lock(mutex_);
  ++counts_[std::string(name)];
}

std::map<std::string, std::uint64_t> Tally::read() const {
  const std::lock_guard lock(mutex_);
  return counts_;
}

void ActivityLog::add(const Activity& sample) {
  const std::lock_guard lock(mutex_);
  samples_.push_back(sample);
  if (samples_.size() > length) {
    samples_.pop_front();
  }
}

std::vector<Activity> ActivityLog::read() const {
  const std::lock_guard lock(mutex_);
  return {samples_.begin(), samples_.end()};
}

Activity Meters::activity() const {
  const Latencies::Reading synced = log_syncs.read();
  const Latencies::Reading committed = commits.read();
  return {std::chrono::steady_clock::now() - since,
          log_bytes,
          synced.count,
          synced.sum,
          committed.count,
          committed.sum};
}

Meters& meters() {
  static Meters own;
  return own;
}

}  // namespace drover
