// Accepts connections and does their TLS handshakes, all on one thread of its own.
// Clients that say nothing, or the wrong thing, cost little and can't lock an agent out.
#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <thread>

#include "actors/node/tls/tls.hpp"

namespace drover {

struct HandshakeLimits {
  /// Never more than a quarter of the process's descriptors.
  std::size_t at_once = 1024;
  Duration deadline = std::chrono::seconds(10);
  /// A handshake younger than this is not evicted: newcomers wait in the kernel's backlog instead.
  Duration grace = std::chrono::seconds(1);
};

class Acceptor {
 public:
  /// Called on the acceptor's thread. What it throws ends only that connection.
  using Accepted = std::function<void(TlsSocket)>;

  /// Throws Error if the address can't be bound.
  Acceptor(const Credentials& credentials, const Address& address, Accepted accepted,
           HandshakeLimits limits = {});
  ~Acceptor();

  const Address& address() const { return address_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Handshake {
    TlsSocket socket;
    Clock::time_point began;
  };

  /// False once it is time to stop.
  bool turn();
  int milliseconds_to_wait(bool accepting) const;
  /// Whether the handshake is over, either way.
  bool advance(TlsSocket& socket);
  void accept_some();
  bool evict_oldest();

  TlsContext context_;
  Accepted accepted_;
  HandshakeLimits limits_;
  Fd port_;
  Address address_;
  Fd stop_;
  std::list<Handshake> handshakes_;  ///< Oldest first.
  Clock::time_point paused_until_;
  std::thread thread_;
};

}  // namespace drover
