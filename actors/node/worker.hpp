// Blocking work for the plain classes that an actor owns. They keep their state on the actor's
// turn, and hand a worker only values. This header needs no CAF.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "actors/platform/pool.hpp"
#include "messages/result.hpp"

namespace drover {

/// Lets any thread run a function on an actor's turn, if the actor still lives.
using Turn = std::function<void(std::function<void()>)>;

/// Makes a callback for any thread out of one for the actor's turn.
template <class Callback>
auto on_turn(Turn turn, Callback callback) {
  return [turn = std::move(turn), callback = std::move(callback)](auto... values) {
    turn([callback = callback, ... values = std::move(values)]() mutable { callback(values...); });
  };
}

/// For an object that may end before its actor does.
class Lifetime {
 public:
  Lifetime() = default;
  Lifetime(const Lifetime&) = delete;
  Lifetime& operator=(const Lifetime&) = delete;

  /// A callback, for the actor's turn, that does nothing once this has ended or been renewed.
  template <class Callback>
  auto guard(Callback callback) const {
    return
        [token = std::weak_ptr(token_), callback = std::move(callback)](auto&&... values) mutable {
          if (!token.expired()) {
            callback(std::forward<decltype(values)>(values)...);
          }
        };
  }
  void renew() { token_ = std::make_shared<Done>(); }

 private:
  std::shared_ptr<Done> token_ = std::make_shared<Done>();
};

/// Does work on a pool, in the order given and one piece at a time. Its destructor waits for none.
class Worker {
 public:
  Worker(Executor& pool, Turn turn) : pool_(pool), turn_(std::move(turn)) {}

  /// `then` gets a Result of what `work` returned or threw: on the actor's turn, and only while
  /// this object lives.
  template <class Work, class Then>
  void run(Work work, Then then) {
    const auto result = std::make_shared<std::optional<Result<ValueOf<Work>>>>();
    add([work = std::move(work), result]() mutable { result->emplace(result_of(work)); },
        [then = std::move(then), result]() mutable { then(std::move(**result)); });
  }
  /// For work that nothing depends on.
  void run(std::function<void()> work);

  /// Drops what it can of the work given so far, and calls back for none of it.
  void cancel();
  /// The pieces of work that haven't ended.
  std::size_t backlog() const { return waiting_.size() + under_way_; }

 private:
  struct Task {
    std::function<void()> work;
    std::function<void()> then;
  };

  void add(std::function<void()> work, std::function<void()> then);
  void hand_over();

  Executor& pool_;
  Turn turn_;
  std::vector<Task> waiting_;
  std::size_t under_way_ = 0;
  Lifetime own_life_;
  Lifetime callbacks_;
};

}  // namespace drover
