#include "actors/node/tls/acceptor.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <vector>

#include "actors/node/tls/sockets.hpp"
#include "actors/platform/diagnostics.hpp"

namespace drover {
namespace {

/// How long the port is left alone when there is no room for another handshake.
constexpr Duration pause_when_full{20};
constexpr int accepts_per_turn = 32;

bool is_shortage(int error) {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}

bool has_caller(const Fd& port) {
  pollfd watched{port.get(), POLLIN};
  return ::poll(&watched, 1, 0) == 1;
}

}  // namespace

Acceptor::Acceptor(const Credentials& credentials, const Address& address, Accepted accepted,
                   HandshakeLimits limits)
    : context_(TlsContext::Side::master, credentials),
      accepted_(std::move(accepted)),
      limits_(limits),
      port_(listen_on(address)),
      address_{address.host, local_address(port_).port},
      stop_(::eventfd(0, EFD_CLOEXEC)) {
  if (!stop_) {
    throw_errno("cannot listen for agents");
  }
  limits_.at_once = std::min(limits_.at_once, static_cast<std::size_t>(::getdtablesize() / 4));
  thread_ = std::thread([this] {
    while (turn()) {
    }
  });
}

Acceptor::~Acceptor() {
  ::eventfd_write(stop_.get(), 1);
  thread_.join();
}

bool Acceptor::turn() {
  const bool accepting = Clock::now() >= paused_until_;
  std::vector<pollfd> watched{{stop_.get(), POLLIN}, {accepting ? port_.get() : -1, POLLIN}};
  for (const Handshake& handshake : handshakes_) {
    watched.push_back(
        {handshake.socket.fd(), static_cast<short>(handshake.socket.awaited() | POLLRDHUP)});
  }
  ::poll(watched.data(), watched.size(), milliseconds_to_wait(accepting));
  if (watched[0].revents != 0) {
    return false;
  }
  const auto now = Clock::now();
  auto result = watched.begin() + 2;
  for (auto handshake = handshakes_.begin(); handshake != handshakes_.end(); ++result) {
    // Work for callers who have given up would keep those behind them waiting until they do too.
    const bool over = (result->revents & POLLRDHUP) != 0 ||
                      (result->revents != 0 && advance(handshake->socket)) ||
                      now >= handshake->began + limits_.deadline;
    handshake = over ? handshakes_.erase(handshake) : std::next(handshake);
  }
  if (watched[1].revents != 0) {
    accept_some();
  }
  return true;
}

int Acceptor::milliseconds_to_wait(bool accepting) const {
  if (accepting && handshakes_.empty()) {
    return -1;
  }
  const auto until = accepting ? handshakes_.front().began + limits_.deadline : paused_until_;
  return std::max(0, static_cast<int>(std::chrono::ceil<Duration>(until - Clock::now()).count()));
}

bool Acceptor::advance(TlsSocket& socket) {
  const auto over = result_of([&] {
    const bool complete = socket.shake_hands();
    if (complete) {
      accepted_(std::move(socket));
    }
    return complete;
  });
  if (!over) {
    // Health checks and port scans end here, so this is no cause for a warning.
    report(Level::debug, fmt::format("turned a client away: {}", over.error().what()));
  }
  return !over || over.value();
}

void Acceptor::accept_some() {
  for (int count = 0; count < accepts_per_turn && has_caller(port_); ++count) {
    if (handshakes_.size() >= limits_.at_once && !evict_oldest()) {
      return;
    }
    Endpoint remote;
    Fd socket(::accept4(port_.get(), remote.raw(), &remote.size, SOCK_NONBLOCK | SOCK_CLOEXEC));
    if (socket) {
      result_of([&] {
        handshakes_.push_back({{context_, std::move(socket), remote.address()}, Clock::now()});
      });
    } else if (is_shortage(errno) && !evict_oldest()) {
      return;
    }
  }
}

bool Acceptor::evict_oldest() {
  if (handshakes_.empty() || Clock::now() < handshakes_.front().began + limits_.grace) {
    paused_until_ = Clock::now() + pause_when_full;
    return false;
  }
  handshakes_.pop_front();
  return true;
}

}  // namespace drover
