// Makes all the streams that wait durable with one sync of their whole file system, so that a disk
// whose syncs can't overlap is waited for once, and not once for each. Thread-safe.
//
// Such a sync also waits for other programs' data. So nobody waits long for it: a stream then syncs
// its own file, and if that turns out quicker, the barrier rests for a while.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>

#include "actors/platform/pool.hpp"

namespace drover {

class Barrier {
 public:
  using Clock = std::chrono::steady_clock;
  using Task = std::function<void()>;
  /// The number of the first round that will cover a write.
  enum class Ticket : std::uint64_t {};

  /// `sync_all` runs on `thread`, which must have stopped before this is destroyed.
  Barrier(Task sync_all, Executor& thread, Clock::duration patience = std::chrono::seconds(2))
      : sync_all_(std::move(sync_all)), thread_(thread), patience_(patience) {}

  /// For what has been written so far. There is none while the barrier rests. Never blocks.
  std::optional<Ticket> ticket() const;
  /// Waits for the ticket's round and calls `confirm`. If the round fails or takes too long, it
  /// calls `sync_alone` instead. Throws what either throws.
  void cover(Ticket ticket, const Task& confirm, const Task& sync_alone);

 private:
  bool await(Ticket ticket);
  void run_round();

  const Task sync_all_;
  Executor& thread_;
  const Clock::duration patience_;

  mutable std::mutex mutex_;
  std::condition_variable round_ended_;
  std::uint64_t begun_ = 0;
  Ticket ended_{};
  Ticket covered_{};
  std::optional<Clock::time_point> running_since_;
  Clock::time_point rests_until_;
};

}  // namespace drover
