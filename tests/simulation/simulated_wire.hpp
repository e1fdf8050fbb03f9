// A connection between a master and an agent in two actor systems, whose messages the test carries.
#pragma once

#include <deque>
#include <variant>

#include "tests/master/running_master.hpp"

namespace drover::test {

/// One side of a connection. Its actor stands for the other side, and queues what it is sent.
template <class... Messages>
struct End {
  using Queue = std::deque<std::variant<Messages...>>;

  void open(Node& node) {
    far_end =
        spawn_function(node.system, [queue = sent](caf::event_based_actor* self) -> caf::behavior {
          self->set_default_handler(caf::drop);
          self->set_error_handler([](caf::error&) {});
          return {[queue](Messages& message) {
            queue->emplace_back(for_the_wire(std::move(message)));
          }...};
        });
  }

  void deliver_one(auto& other) {
    std::visit(
        [&](const auto& message) { caf::send_as(other.far_end, other.link->session, message); },
        sent->front());
    sent->pop_front();
  }

  /// An actor's handle is of no use in another system. No log has any bytes, so none is missed.
  template <class Message>
  static Message for_the_wire(Message message) {
    if constexpr (std::is_same_v<Message, Assign>) {
      message.writers = {};
    }
    return message;
  }

  /// A link that its node has dropped is closed too.
  bool is_open() const { return link->is_open && link.use_count() > 1; }

  /// Its node is about to end.
  void vanish() {
    link->closed = nullptr;
    link->is_open = false;
    link->session = far_end = nullptr;
  }

  std::shared_ptr<ScriptedLink> link = std::make_shared<ScriptedLink>();
  std::shared_ptr<Queue> sent = std::make_shared<Queue>();
  caf::actor far_end;
};

struct Wire {
  End<Assign, Forget, Ping> master;
  End<Hello, Pong, Report> agent;
};

}  // namespace drover::test
