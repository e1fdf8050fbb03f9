#include "actors/platform/stop_signal.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>

namespace drover {

StopSignal::StopSignal() : bell_(::eventfd(0, EFD_CLOEXEC)) {
  if (!bell_) {
    throw_errno("cannot make an event descriptor");
  }
}

void StopSignal::raise() {
  is_raised_ = true;
  ::eventfd_write(bell_.get(), 1);
}

bool StopSignal::await(int fd, short event, std::chrono::steady_clock::time_point deadline) const {
  std::array watched{pollfd{fd, event}, pollfd{bell_.get(), POLLIN}};
  while (!is_raised_ && watched[0].revents == 0) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) {
      return false;
    }
    ::poll(watched.data(), watched.size(), static_cast<int>(left.count()));
  }
  return !is_raised_;
}

}  // namespace drover
