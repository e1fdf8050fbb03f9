// What has happened to a socket, asked without waiting.
#pragma once

#include <poll.h>

namespace drover::test {

inline bool is_ready(int socket, short event) {
  pollfd watched{socket, event};
  return ::poll(&watched, 1, 0) == 1;
}

inline bool was_dropped(int socket) { return is_ready(socket, POLLRDHUP); }

}  // namespace drover::test
