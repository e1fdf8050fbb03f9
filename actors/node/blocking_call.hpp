// How a thread that is no actor asks a local actor, and waits for the answer.
#pragma once

#include <caf/all.hpp>
#include <optional>

namespace drover {

/// While it lives, a request fails as soon as its receiver ends. CAF does that for a request that
/// is still in the mailbox, but says nothing of one whose answer has been promised.
class ExitWatch {
 public:
  ExitWatch(caf::strong_actor_ptr receiver, caf::strong_actor_ptr caller, caf::message_id answer);
  ExitWatch(const ExitWatch&) = delete;
  ExitWatch& operator=(const ExitWatch&) = delete;
  ~ExitWatch();

 private:
  caf::strong_actor_ptr receiver_;
};

/// Nothing if the actor is missing, ends, or takes longer than `patience`: a time or caf::infinite.
template <class Response, class Handle, class Request>
std::optional<Response> try_call(const Handle& actor, Request request, auto patience) {
  std::optional<Response> answer;
  if (actor) {
    const caf::scoped_actor self(actor.home_system(), true);
    auto pending = self->request(actor, patience, std::move(request));
    const ExitWatch watch(caf::actor_cast<caf::strong_actor_ptr>(actor), self->ctrl(),
                          pending.id());
    pending.receive([&](Response& response) { answer = std::move(response); },
                    [](const caf::error&) {});
  }
  return answer;
}

}  // namespace drover
