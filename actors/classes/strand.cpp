#include "actors/classes/strand.hpp"

namespace drover {
namespace {

/// After this many tasks, others in the pool get a turn.
constexpr int tasks_a_turn = 16;

}  // namespace

void Strand::open(std::shared_ptr<void> subject, std::function<void()> paused) {
  const std::lock_guard lock(mutex_);
  subject_ = std::move(subject);
  paused_ = std::move(paused);
}

void Strand::close() {
  // These two end after the lock does, as their destructors may wait for a thread that posts.
  std::shared_ptr<void> subject;
  std::deque<std::function<void()>> tasks;
  const std::lock_guard lock(mutex_);
  subject.swap(subject_);
  tasks.swap(tasks_);
}

void Strand::post(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (subject_) {
    tasks_.push_back(std::move(task));
    if (!std::exchange(running_, true)) {
      pool_.post([self = shared_from_this()] { self->run_some(); });
    }
  }
}

void Strand::run_some() {
  std::shared_ptr<void> subject;
  std::unique_lock lock(mutex_);
  subject = subject_;
  for (int count = 0; count < tasks_a_turn && !tasks_.empty(); ++count) {
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    if (const auto outcome = attempt(task); !outcome) {
      failed_(outcome.error());
    }
    lock.lock();
  }
  if (subject_) {
    lock.unlock();
    paused_();
    lock.lock();
  }
  running_ = !tasks_.empty();
  if (running_) {
    pool_.post([self = shared_from_this()] { self->run_some(); });
  }
}

}  // namespace drover
