#include "actors/streams/writer/barrier.hpp"

#include "actors/platform/meters.hpp"
#include "messages/result.hpp"

namespace drover {

constexpr std::chrono::minutes rest{1};

std::optional<Barrier::Ticket> Barrier::ticket() const {
  const std::lock_guard lock(mutex_);
  return Clock::now() < rests_until_ ? std::nullopt : std::optional(Ticket{begun_ + 1});
}

void Barrier::cover(Ticket ticket, const Task& confirm, const Task& sync_alone) {
  if (await(ticket)) {
    return confirm();
  }
  const auto began = Clock::now();
  sync_alone();
  if (const std::lock_guard lock(mutex_); running_since_ && *running_since_ + patience_ <= began) {
    rests_until_ = Clock::now() + rest;
  }
}

bool Barrier::await(Ticket ticket) {
  std::unique_lock lock(mutex_);
  while (ended_ < ticket) {
    if (!running_since_) {
      running_since_ = Clock::now();
      ++begun_;
      lock.unlock();
      thread_.post([this] { run_round(); });
      lock.lock();
    } else if (!round_ended_.wait_until(lock, *running_since_ + patience_,
                                        [this, seen = ended_] { return ended_ != seen; })) {
      return false;
    }
  }
  return covered_ >= ticket;
}

void Barrier::run_round() {
  const auto outcome = result_of(sync_all_);
  ++meters().barriers;
  const std::lock_guard lock(mutex_);
  ended_ = Ticket{begun_};
  covered_ = outcome ? ended_ : covered_;
  running_since_.reset();
  round_ended_.notify_all();
}

}  // namespace drover
