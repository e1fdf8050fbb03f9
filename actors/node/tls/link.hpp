// One authenticated connection between the master and an agent. Safe to use from any thread.
#pragma once

#include <caf/fwd.hpp>
#include <functional>
#include <memory>
#include <string>

#include "messages/ids.hpp"

namespace drover {

/// Who is at the other end, as its certificate proves.
struct Peer {
  std::string name;
  Digest fingerprint;
  std::string address;
};

class Link {
 public:
  /// Destroying a link closes it.
  virtual ~Link() = default;

  virtual const Peer& peer() const = 0;
  /// The time since anything last arrived.
  virtual Duration silence() const = 0;
  /// Calls `closed` once, from any thread, however the link ends, and at once if it has ended.
  virtual void on_close(std::function<void()> closed) = 0;
  /// A link that is served after this call is not disturbed by this one's remains.
  virtual void close() = 0;
};

/// The master's end. It waits for one of `serve` and `refuse`.
class AgentLink : public Link {
 public:
  /// Lets the agent in, with `session` as the actor that it is given and may address.
  virtual void serve(const caf::strong_actor_ptr& session) = 0;
  /// Tells the agent why it is not let in, and closes.
  virtual void refuse(const std::string& why) = 0;

  /// The agent's messages reach only the actors that it is allowed. Others are dropped.
  virtual void allow(caf::actor_id actor) = 0;
  virtual void forbid(caf::actor_id actor) = 0;
};

}  // namespace drover
