// Threads for work that blocks. They start on demand and end when idle, so a quiet node has none.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace drover {

/// Runs tasks, which must not throw. Tests put in one that they step by hand.
class Executor {
 public:
  virtual ~Executor() = default;
  virtual void post(std::function<void()> task) = 0;
};

/// The queue is bounded by its users: each keeps only a few tasks outstanding.
class Pool final : public Executor {
 public:
  /// Threads and processes that its tasks start inherit `niceness`.
  explicit Pool(std::size_t max_threads, int niceness = 0)
      : max_threads_(max_threads), niceness_(niceness) {}
  ~Pool() override { stop(); }

  void post(std::function<void()> task) override;
  /// Waits for the tasks that have begun, and drops all others from now on.
  void stop();

  /// While it lives, the pool that its thread belongs to may start one more. It is for the rare
  /// task that waits far longer than its pool is meant for.
  class LongWait {
   public:
    LongWait();
    LongWait(const LongWait&) = delete;
    LongWait& operator=(const LongWait&) = delete;
    ~LongWait();
  };

 private:
  using Threads = std::list<std::thread>;
  void grow();
  std::size_t room() const;
  void work(Threads::iterator self);

  const std::size_t max_threads_;
  const int niceness_;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable retired_;
  std::deque<std::function<void()>> tasks_;
  Threads threads_;
  std::thread last_retired_;  ///< Each thread that ends joins the one before it.
  std::size_t idle_ = 0;
  std::size_t long_waits_ = 0;
  bool stopped_ = false;
};

}  // namespace drover
