#include "tools/http/socket.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>

#include <cerrno>
#include <memory>

#include "messages/result.hpp"
#include "tools/http/interrupts.hpp"

namespace drover::http {
namespace {

constexpr int backlog = 4096;

void set_option(int socket, int level, int name, int value) {
  ::setsockopt(socket, level, name, &value, sizeof value);
}

std::unique_ptr<addrinfo, void (*)(addrinfo*)> resolve(const Address& address) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const std::string port = std::to_string(address.port);
  if (const int code = ::getaddrinfo(address.host.c_str(), port.c_str(), &hints, &found)) {
    throw std::runtime_error(::gai_strerror(code));
  }
  return {found, ::freeaddrinfo};
}

Fd socket_for(const addrinfo& place) {
  return Fd(::socket(place.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

std::uint16_t port_of(const Fd& socket) {
  sockaddr_in6 local{};  // The port has the same place in both families.
  socklen_t size = sizeof local;
  ::getsockname(socket.get(), reinterpret_cast<sockaddr*>(&local), &size);
  return ntohs(local.sin6_port);
}

/// Returns an errno.
int try_connect(const Fd& socket, const addrinfo& place, Duration patience) {
  if (!socket ||
      (::connect(socket.get(), place.ai_addr, place.ai_addrlen) != 0 && errno != EINPROGRESS)) {
    return errno;
  }
  int code = ETIMEDOUT;
  socklen_t size = sizeof code;
  if (wait_until_ready(socket.get(), POLLOUT, patience)) {
    ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &code, &size);
  }
  return code;
}

}  // namespace

Listener Listener::open(const Address& address) {
  try {
    const auto places = resolve(address);
    int code = 0;
    for (const addrinfo* place = places.get(); place != nullptr && code != EADDRINUSE;
         place = place->ai_next) {
      Fd socket = socket_for(*place);
      if (socket) {
        set_option(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1);
      }
      if (socket && ::bind(socket.get(), place->ai_addr, place->ai_addrlen) == 0 &&
          ::listen(socket.get(), backlog) == 0) {
        const Address bound{address.host, port_of(socket)};
        return {std::move(socket), bound};
      }
      code = errno;
    }
    throw std::runtime_error(code == EADDRINUSE ? "the port is already in use"
                                                : std::generic_category().message(code));
  } catch (const std::runtime_error& error) {
    throw Error(Error::Kind::unavailable,
                fmt::format("can't serve HTTP on {}: {}; choose another address with --http",
                            address.text(), error.what()));
  }
}

Fd connect_to(const Address& address, Duration patience) {
  const auto places = resolve(address);
  int code = 0;
  for (const addrinfo* place = places.get(); place != nullptr; place = place->ai_next) {
    Fd socket = socket_for(*place);
    code = try_connect(socket, *place, patience);
    if (code == 0) {
      tune_connection(socket.get());
      return socket;
    }
  }
  throw std::runtime_error(std::generic_category().message(code));
}

void tune_connection(int socket) {
  set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, 30);
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 10);
  set_option(socket, IPPROTO_TCP, TCP_KEEPCNT, 3);
}

}  // namespace drover::http
