// How actors and threads have the store actor commit one of the requests in changes.hpp.
#pragma once

#include "actors/master/store/changes.hpp"
#include "actors/master/store/database.hpp"
#include "actors/node/actor.hpp"

namespace drover {

/// Is answered when the change is durable, in the order of asking. An `unavailable` answer means
/// that the change has not been made, and won't be, unless a standby takes over just then.
struct Commit {
  Database::Change change;
  bool insist = false;  ///< While the disk fails or hangs, wait for it instead of failing too.
};

/// Is refused as a change would be just now.
struct CheckStore {};

using StoreActor = Interface<Answers<Commit, Result<Done>>, Answers<CheckStore, Result<Done>>>;

/// Nothing else may run on `thread`. While `outage` gives a reason, changes are refused with it.
StoreActor spawn_store(const Place& place, Database& database, Executor& thread,
                       std::function<std::optional<Error>()> outage);

/// An actor that keeps its truth in the store.
template <class Interface>
class StoreClient : public Actor<Interface> {
 protected:
  using Actor<Interface>::Actor;

  /// Calls `then` with a Result of the request's answer. Fails if the disk does.
  template <class Request, class Then>
  void commit(const StoreActor& store, Request request, Then then, bool insist = false) {
    const Awaited<Request> awaited;
    this->ask(store, Commit{awaited.change(std::move(request)), insist},
              [then = std::move(then), awaited](const Result<Done>& done) mutable {
                then(awaited.take(done));
              });
  }

  /// As commit(), but waits out a failing disk, and `then` gets the answer itself.
  template <class Request, class Then>
  void insist(const StoreActor& store, Request request, Then then) {
    commit(
        store, std::move(request),
        [then = std::move(then)](auto result) mutable { then(std::move(result.value())); }, true);
  }

  /// For a handler: commits, gives the answer to `apply`, and then tells the asker how it went. So
  /// a change has all its effects, however long ago its asker gave up.
  template <class Request, class Apply>
  caf::typed_response_promise<Result<Done>> carry_out(const StoreActor& store, Request request,
                                                      Apply apply) {
    auto answer = this->template promise<Result<Done>>();
    commit(store, std::move(request),
           [apply = std::move(apply), answer](const auto& result) mutable {
             if (result) {
               apply(result.value());
             }
             answer.deliver(result ? Result<Done>() : Result<Done>(result.error()));
           });
    return answer;
  }
};

}  // namespace drover
