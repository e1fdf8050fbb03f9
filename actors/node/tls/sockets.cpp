#include "actors/node/tls/sockets.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>
#include <system_error>

#include "messages/result.hpp"

namespace drover {
namespace {

/// Room for a whole farm that reconnects at once.
constexpr int backlog = 4096;

std::string reason_for(int error) { return std::generic_category().message(error); }

Fd open_socket(const Endpoint& endpoint) {
  return Fd(::socket(endpoint.storage.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

void set_option(const Fd& socket, int level, int option, int value) {
  ::setsockopt(socket.get(), level, option, &value, sizeof(value));
}

}  // namespace

Address Endpoint::address() const {
  std::array<char, NI_MAXHOST> host{};
  ::getnameinfo(raw(), size, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  // Both families keep the port in the same place.
  return {host.data(), ntohs(reinterpret_cast<const sockaddr_in*>(&storage)->sin_port)};
}

bool is_numeric(const Address& address) {
  in6_addr room{};
  return ::inet_pton(AF_INET, address.host.c_str(), &room) == 1 ||
         ::inet_pton(AF_INET6, address.host.c_str(), &room) == 1;
}

std::vector<Endpoint> resolve(const Address& address) {
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  if (const int error = ::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(),
                                      &wanted, &first)) {
    throw Error(Error::Kind::unavailable,
                "cannot find the host " + address.host + ": " + ::gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(first, ::freeaddrinfo);
  std::vector<Endpoint> endpoints;
  for (const addrinfo* found = first; found != nullptr; found = found->ai_next) {
    Endpoint& endpoint = endpoints.emplace_back(Endpoint{.size = found->ai_addrlen});
    std::memcpy(&endpoint.storage, found->ai_addr, found->ai_addrlen);
  }
  return endpoints;
}

Fd listen_on(const Address& address, std::string_view purpose, std::string_view option) {
  int error = 0;
  for (const Endpoint& endpoint : resolve(address)) {
    Fd socket = open_socket(endpoint);
    if (socket) {
      set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
      if (endpoint.storage.ss_family == AF_INET6) {
        set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
      }
      if (::bind(socket.get(), endpoint.raw(), endpoint.size) == 0 &&
          ::listen(socket.get(), backlog) == 0) {
        return socket;
      }
    }
    error = errno;
    if (error == EADDRINUSE) {
      break;
    }
  }
  throw Error(
      error == EADDRINUSE ? Error::Kind::conflict : Error::Kind::invalid,
      fmt::format("cannot {} on {}: {}; choose another address with {}", purpose, address.text(),
                  error == EADDRINUSE ? "the port is already in use" : reason_for(error), option));
}

Address local_address(const Fd& socket) {
  Endpoint endpoint;
  ::getsockname(socket.get(), endpoint.raw(), &endpoint.size);
  return endpoint.address();
}

Fd begin_connecting(const Endpoint& endpoint) {
  Fd socket = open_socket(endpoint);
  if (!socket ||
      (::connect(socket.get(), endpoint.raw(), endpoint.size) != 0 && errno != EINPROGRESS)) {
    throw Error(Error::Kind::unavailable, reason_for(errno));
  }
  return socket;
}

void finish_connecting(const Fd& socket) {
  int error = 0;
  socklen_t size = sizeof(error);
  ::getsockopt(socket.get(), SOL_SOCKET, SO_ERROR, &error, &size);
  if (error != 0) {
    throw Error(Error::Kind::unavailable, reason_for(error));
  }
}

}  // namespace drover
