#include "actors/platform/pool.hpp"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <system_error>
#include <tuple>
#include <utility>

namespace drover {

constexpr std::chrono::seconds idle_life{5};
constexpr std::size_t long_wait_limit = 256;

namespace {
thread_local Pool* own_pool = nullptr;
}

Pool::LongWait::LongWait() {
  if (own_pool != nullptr) {
    const std::lock_guard lock(own_pool->mutex_);
    ++own_pool->long_waits_;
    own_pool->grow();
  }
}

Pool::LongWait::~LongWait() {
  if (own_pool != nullptr) {
    const std::lock_guard lock(own_pool->mutex_);
    --own_pool->long_waits_;
  }
}

void Pool::post(std::function<void()> task) {
  std::unique_lock lock(mutex_);
  if (stopped_) {
    return;
  }
  tasks_.push_back(std::move(task));
  grow();
  lock.unlock();
  posted_.notify_one();
}

std::size_t Pool::room() const { return max_threads_ + std::min(long_waits_, long_wait_limit); }

void Pool::grow() {
  if (tasks_.size() > idle_ && threads_.size() < room()) {
    const auto slot = threads_.emplace(threads_.end());
    try {
      *slot = std::thread([this, slot] { work(slot); });
    } catch (const std::system_error&) {
      threads_.erase(slot);
      if (threads_.empty()) {
        throw;
      }
    }
  }
}

void Pool::stop() {
  std::unique_lock lock(mutex_);
  stopped_ = true;
  const auto dropped = std::exchange(tasks_, {});
  posted_.notify_all();
  retired_.wait(lock, [this] { return threads_.empty(); });
  std::thread last = std::move(last_retired_);
  lock.unlock();
  if (last.joinable()) {
    last.join();
  }
}

void Pool::work(Threads::iterator self) {
  std::ignore = ::nice(niceness_);  // On Linux it holds for this thread alone.
  own_pool = this;
  std::unique_lock lock(mutex_);
  while (threads_.size() <= room()) {
    ++idle_;
    posted_.wait_for(lock, idle_life, [this] { return stopped_ || !tasks_.empty(); });
    --idle_;
    if (tasks_.empty()) {
      break;
    }
    auto task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    task = nullptr;  // What it captured may block as it is destroyed.
    lock.lock();
  }
  std::thread previous = std::exchange(last_retired_, std::move(*self));
  threads_.erase(self);
  retired_.notify_all();
  lock.unlock();
  if (previous.joinable()) {
    previous.join();
  }
}

}  // namespace drover
