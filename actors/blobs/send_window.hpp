// The credit for blob traffic to one agent. CAF's buffers have no bound, so this is the bound.
//
// Foreground bytes get a window large enough for a tool's whole working set. Background bytes get
// one that follows the link: it grows while round trips stay short and shrinks when a queue builds,
// because a request's answer has to wait behind that queue.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>

#include "messages/ids.hpp"

namespace drover {

class SendWindow {
 public:
  using Clock = std::chrono::steady_clock;

  /// Each agent may always have this much under way, whatever the others have.
  static constexpr std::uint64_t smallest = 256 * kibibyte;
  static constexpr std::uint64_t largest = 8 * mebibyte;
  static constexpr std::uint64_t shared_limit = 32 * mebibyte;

  /// `everywhere` counts for all agents together.
  explicit SendWindow(std::atomic<std::uint64_t>& everywhere) : everywhere_(everywhere) {}
  SendWindow(const SendWindow&) = delete;
  SendWindow& operator=(const SendWindow&) = delete;
  ~SendWindow() { reset(); }

  bool is_open(bool background) const;
  /// Returns the batch's sequence number.
  std::uint64_t sent(std::uint64_t bytes, bool background, Clock::time_point now);
  void stored(std::uint64_t sequence, Clock::time_point now);
  /// The connection has gone, and what was under way with it.
  void reset();

  std::uint64_t in_flight() const { return in_flight_; }
  std::uint64_t background_size() const { return background_size_; }

 private:
  static constexpr std::uint64_t first_size = mebibyte;

  struct Batch {
    std::uint64_t sequence = 0;
    std::uint64_t bytes = 0;
    bool background = false;
    Clock::time_point sent;
  };
  void adapt(const Batch& batch, Clock::duration round_trip);

  std::atomic<std::uint64_t>& everywhere_;
  std::deque<Batch> batches_;
  std::uint64_t last_sequence_ = 0;
  std::uint64_t in_flight_ = 0;
  std::uint64_t background_size_ = first_size;
  Clock::duration shortest_trip_ = Clock::duration::max();
};

}  // namespace drover
