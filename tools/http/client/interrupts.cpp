#include "tools/http/client/interrupts.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>

#include "actors/platform/file.hpp"

namespace drover {
namespace {

/// Counts the signals not yet thrown. It is never closed, as a handler may run at any time.
int pending = -1;
thread_local int catchers = 0;
std::array<std::atomic<bool>, NSIG> caught{};

void note_signal(int number) {
  const int saved = errno;
  caught[static_cast<std::size_t>(number)] = true;
  ::eventfd_write(pending, 1);
  errno = saved;
}

bool take_signal() {
  eventfd_t one = 0;
  return ::eventfd_read(pending, &one) == 0;
}

}  // namespace

CatchSignals::CatchSignals(const std::vector<int>& signals) {
  if (pending < 0) {
    pending = ::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE);
  }
  if (pending < 0) {
    throw_errno("can't prepare for signals");
  }
  struct sigaction action {};
  action.sa_handler = note_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : signals) {
    struct sigaction previous {};
    ::sigaction(number, nullptr, &previous);
    // An ignored SIGINT is no one's wish: a shell does that to all that it starts with &.
    if (number != SIGHUP || previous.sa_handler != SIG_IGN) {
      previous_.emplace_back(number, previous);
      ::sigaction(number, &action, nullptr);
    }
  }
  ++catchers;
}

CatchSignals::~CatchSignals() {
  for (const auto& [number, action] : previous_) {
    ::sigaction(number, &action, nullptr);
  }
  if (--catchers == 0) {
    while (take_signal()) {
    }
  }
}

bool was_caught(int number) { return caught.at(static_cast<std::size_t>(number)); }

bool wait_until_ready(int fd, short events, std::optional<Duration> patience) {
  using Clock = std::chrono::steady_clock;
  const auto deadline = Clock::now() + patience.value_or(Duration::zero());
  while (true) {
    std::array<pollfd, 2> watched{{{fd, events, 0}, {catchers > 0 ? pending : -1, POLLIN, 0}}};
    const auto left = std::max(std::chrono::ceil<Duration>(deadline - Clock::now()), Duration{});
    const int ready =
        ::poll(watched.data(), watched.size(), patience ? static_cast<int>(left.count()) : -1);
    if (ready < 0 && errno != EINTR) {
      throw_errno("can't wait");
    }
    if (watched[1].revents != 0 && take_signal()) {
      throw Interrupted{};
    }
    if (ready == 0 || watched[0].revents != 0) {
      return ready != 0;
    }
  }
}

void pause_for(Duration duration) { wait_until_ready(-1, 0, duration); }

void wait_for_interrupt() {
  while (true) {
    wait_until_ready(-1, 0);
  }
}

}  // namespace drover
