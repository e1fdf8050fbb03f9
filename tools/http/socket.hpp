// Opens TCP sockets. None of them blocks, and no child inherits one.
#pragma once

#include <string>

#include "actors/platform/file.hpp"
#include "config/address.hpp"
#include "messages/ids.hpp"

namespace drover::http {

/// A port that is held, and on which clients queue until a Server takes it over.
struct Listener {
  /// Throws an Error that says so if the port is busy.
  static Listener open(const Address& address);

  Fd socket;
  Address address;  ///< With the port that was picked, if 0 was asked for.
};

/// Throws std::runtime_error with the bare reason.
Fd connect_to(const Address& address, Duration patience);

/// Sends small writes at once, and notices within a minute or so that the peer's machine is gone.
void tune_connection(int socket);

}  // namespace drover::http
