// What all typed actor interfaces share. The catalogues are the *_actors.hpp files beside this one.
//
// A struct with DROVER_WIRE may cross the network; any other stays in its process. Messages that
// cross go one way and are answered by another message, never by CAF's request and response. Those
// from an agent carry no actor handles: the master answers their sender. So the connection can
// confine an agent by looking at a message's destination and type alone.
#pragma once

#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/is_actor_handle.hpp>
#include <caf/typed_actor.hpp>
#include <type_traits>
#include <vector>

#include "messages/result.hpp"
#include "messages/status.hpp"
#include "messages/wire.hpp"

namespace drover {

/// CAF silently skips a field of a local type, so a list of wire values must not count as one.
/// tests/messages checks every field of every message.
template <class T>
constexpr bool travels = Wire<T> || std::is_enum_v<T>;
template <class T>
constexpr bool travels<std::vector<T>> = travels<T>;

}  // namespace drover

template <class T>
  requires(std::is_class_v<T> && !drover::travels<T> && !caf::is_actor_handle<T>::value &&
           requires(T* value) { belongs_to_drover(value); })
struct caf::allowed_unsafe_message_type<T> : std::true_type {};

namespace drover {

template <class Message>
using Takes = caf::reacts_to<Message>;

template <class Request, class Response>
using Answers = typename caf::replies_to<Request>::template with<Response>;

struct GetStatus {};

template <class... Signatures>
using Interface = caf::typed_actor<Answers<GetStatus, ActorStatus>, Signatures...>;

/// Any of drover's actors.
using AnyActor = Interface<>;

template <Wire... Messages>
struct WireList {};

}  // namespace drover
