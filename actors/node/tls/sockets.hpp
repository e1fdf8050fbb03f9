// TCP sockets that never block and that children never inherit. Failures are thrown as Error.
#pragma once

#include <sys/socket.h>

#include <vector>

#include "actors/platform/file.hpp"
#include "config/address.hpp"

namespace drover {

/// An address as the kernel takes it.
struct Endpoint {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);

  sockaddr* raw() { return reinterpret_cast<sockaddr*>(&storage); }
  const sockaddr* raw() const { return reinterpret_cast<const sockaddr*>(&storage); }
  Address address() const;
};

/// Whether resolve() can do without the name service.
bool is_numeric(const Address& address);
/// Blocks for as long as the name service takes. Never empty.
std::vector<Endpoint> resolve(const Address& address);

/// A refusal says what the socket was for, and which option names its address.
Fd listen_on(const Address& address, std::string_view purpose = "listen for agents",
             std::string_view option = "--cluster");
Address local_address(const Fd& socket);

/// The socket becomes writable once finish_connecting can tell how it went.
Fd begin_connecting(const Endpoint& endpoint);
void finish_connecting(const Fd& socket);

}  // namespace drover
