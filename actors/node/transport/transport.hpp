// CAF's own protocol over mutual TLS 1.3, with handshakes kept away from CAF's I/O thread.
#pragma once

#include <caf/actor_control_block.hpp>
#include <functional>
#include <memory>

#include "actors/node/tls/certificates.hpp"
#include "actors/node/tls/link.hpp"
#include "config/address.hpp"
#include "messages/lease.hpp"

namespace drover {

class ErrandServer;

/// The master's cluster port.
class Listener {
 public:
  /// Called on the listener's thread for each agent that has proved who it is.
  using Arrived = std::function<void(std::shared_ptr<AgentLink>)>;

  /// Throws Error if the address can't be bound. Errands go to `errands`, or are dropped.
  Listener(caf::actor_system& system, const Credentials& credentials, const Address& address,
           Arrived arrived, ErrandServer* errands = nullptr, Epoch epoch = {});
  ~Listener();

  /// With the port that was picked, if it was given as 0.
  Address address() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

struct Connection {
  std::shared_ptr<Link> link;
  caf::strong_actor_ptr session;
  std::string master_version;
  Epoch epoch{};
};

/// An agent's way to its master.
class Dialer {
 public:
  Dialer(caf::actor_system& system, const Credentials& credentials, const Address& master);
  ~Dialer();

  /// Blocks, for as long as a busy master may take to turn to it. Throws an Error: `forbidden` if
  /// the master refuses this agent, `conflict` if it speaks another protocol version, and
  /// `unavailable` if it is worth trying again.
  /// `patience` is for the name lookup and the TCP connection.
  Connection dial(Duration patience = std::chrono::seconds(8));
  /// For the dials to come. Not while one is under way.
  void redirect(const Credentials& credentials, const Address& master);
  /// Makes dial() fail at once, now and from now on. Any thread may call it.
  void abort();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace drover
