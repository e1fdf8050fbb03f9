// Every message that may cross the network, by direction.
#pragma once

#include "messages/session_actors.hpp"
#include "messages/version.hpp"

namespace drover {

template <class... Left, class... Right>
constexpr WireList<Left..., Right...> operator+(WireList<Left...>, WireList<Right...>) {
  return {};
}

using MessagesToMaster =
    decltype(SessionMessagesToMaster{} + LogMessagesToMaster{} + BlobMessagesToMaster{});
using MessagesToAgent =
    decltype(SessionMessagesToAgent{} + LogMessagesToAgent{} + BlobMessagesToAgent{});

/// The largest message that either side accepts.
constexpr std::uint32_t message_size_limit = 8 * mebibyte;

}  // namespace drover
