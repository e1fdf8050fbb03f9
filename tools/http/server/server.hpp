// The HTTP server. One thread owns every socket and never blocks; routes run on pools.
//
// A connection has at most one task outstanding and holds at most one block of a stream, so the cap
// on connections bounds the pools' queues. Larger bodies share one bound on memory.
#pragma once

#include <memory>

#include "config/address.hpp"
#include "tools/http/router.hpp"
#include "tools/http/tls.hpp"

namespace drover::http {

/// A port that is held, and on which clients queue until a Server takes it over.
struct Listener {
  /// Throws an Error that says so if the port is busy.
  static Listener open(const Address& address);

  Fd socket;
  Address address;  ///< With the port that was picked, if 0 was asked for.
};

struct ServerLimits {
  /// At the cap, the connection that has waited longest for a request makes room.
  std::size_t connections = 4096;
  /// For a whole head, counted from the previous response; then again for a body that is held, or
  /// for each block of an upload.
  Duration read_time = std::chrono::seconds(60);
  /// For a client to take one response, or one block of a stream.
  Duration write_time = std::chrono::minutes(10);
  /// For all bodies of more than one block that are being received or sent. One alone may pass it.
  std::uint64_t held_bytes = 128 * mebibyte;
};

class Server {
 public:
  /// Plain if `tls` is null.
  Server(Listener listener, Router router, TlsContext tls = {}, const ServerLimits& limits = {});
  /// Cuts every connection, and waits for the routes that have begun.
  ~Server();

  const Router& router() const;

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace drover::http
