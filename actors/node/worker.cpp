#include "actors/node/worker.hpp"

#include <utility>

namespace drover {

void Worker::run(std::function<void()> work) {
  run(std::move(work), [](const Result<Done>&) {});
}

void Worker::cancel() {
  waiting_.clear();
  callbacks_.renew();
}

void Worker::add(std::function<void()> work, std::function<void()> then) {
  auto ended = [this, then = callbacks_.guard(std::move(then))]() mutable {
    --under_way_;
    hand_over();
    then();  // Last, as it may end this object.
  };
  waiting_.push_back({std::move(work), own_life_.guard(std::move(ended))});
  hand_over();
}

// All that waits goes at once, which spares a busy machine a wake-up for each piece.
void Worker::hand_over() {
  if (under_way_ > 0 || waiting_.empty()) {
    return;
  }
  under_way_ = waiting_.size();
  pool_.post([tasks = std::exchange(waiting_, {}), turn = turn_]() mutable {
    for (Task& task : tasks) {
      std::exchange(task.work, nullptr)();
      turn(std::move(task.then));
    }
  });
}

}  // namespace drover
