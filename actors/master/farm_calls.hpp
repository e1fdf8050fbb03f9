// How Farm's threads call the master's actors. Every call blocks, and throws Error if no answer
// comes.
#pragma once

#include "actors/master/master_actors.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/node/blocking_call.hpp"

namespace drover::farm_calls {

constexpr Duration read_patience = std::chrono::seconds(5);
constexpr Duration change_patience = std::chrono::seconds(60);

template <class Handle>
Handle find(const MasterContext& context, const char* kind, const std::string& name = {}) {
  return context.node.directory.find<Handle>(actor_id(context.node.name, kind, name));
}

inline Error restarting() {
  return {Error::Kind::unavailable,
          "the master is restarting a part of itself, or its disk doesn't answer; try again"};
}

template <class Response, class Handle, class Request>
Response call(const Handle& actor, Request request, Duration patience = read_patience) {
  if (auto answer = try_call<Response>(actor, std::move(request), patience)) {
    return std::move(*answer);
  }
  throw restarting();
}

/// Empty if it doesn't answer.
inline ActorStatus status_of_actor(const MasterContext& context, const char* kind,
                                   const std::string& name) {
  return try_call<ActorStatus>(find<AnyActor>(context, kind, name), GetStatus{}, read_patience)
      .value_or(ActorStatus());
}

inline SchedulerActor scheduler(const MasterContext& context) {
  return find<SchedulerActor>(context, "scheduler");
}

template <class Request>
void change(const MasterContext& context, Request request) {
  call<Result<Done>>(scheduler(context), std::move(request), change_patience).value();
}

template <class Request>
void change_members(const MasterContext& context, Request request) {
  call<Result<Done>>(find<MembershipActor>(context, "membership"), std::move(request),
                     change_patience)
      .value();
}

/// For a change of which no actor holds a copy.
template <class Request>
auto commit(const MasterContext& context, Request request, Duration patience = change_patience) {
  const Awaited<Request> awaited;
  return awaited
      .take(call<Result<Done>>(find<StoreActor>(context, "store"),
                               Commit{awaited.change(std::move(request))}, patience))
      .value();
}

}  // namespace drover::farm_calls
