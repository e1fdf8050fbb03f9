// Runs the tasks of one object on a pool, one at a time and in order. It lets that object be plain
// blocking code with no locks, while its actor stays free to answer.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>

#include "actors/platform/pool.hpp"
#include "messages/result.hpp"

namespace drover {

/// The queue is bounded by what feeds it: the link's credit, and one request for each JVM thread.
class Strand final : public Executor, public std::enable_shared_from_this<Strand> {
 public:
  /// `failed` gets what a task throws.
  Strand(Executor& pool, std::function<void(Error)> failed)
      : pool_(pool), failed_(std::move(failed)) {}

  /// Keeps `subject` alive for the tasks. `paused` runs like a task, after each run of them.
  void open(std::shared_ptr<void> subject, std::function<void()> paused);
  /// Drops the tasks that haven't begun, and the subject once the current one has ended.
  void close();

  void post(std::function<void()> task) override;

 private:
  void run_some();

  Executor& pool_;
  const std::function<void(Error)> failed_;
  std::function<void()> paused_;
  std::mutex mutex_;
  std::shared_ptr<void> subject_;
  std::deque<std::function<void()>> tasks_;
  bool running_ = false;
};

}  // namespace drover
