#include "actors/node/transport/transport.hpp"

#include <caf/actor_system.hpp>
#include <caf/binary_serializer.hpp>

#include "actors/node/errands/errand_server.hpp"
#include "actors/node/tls/acceptor.hpp"
#include "actors/node/tls/caller.hpp"
#include "actors/node/transport/scribe.hpp"
#include "actors/node/transport/wire_types.hpp"

namespace drover {
namespace {

/// What the two ends of a link have in common.
template <class Base>
class LinkEnd : public Base {
 public:
  LinkEnd(caf::actor_system& system, TlsSocket socket, std::shared_ptr<Gate> gate = nullptr)
      : scribe_(new Scribe(system, std::move(socket), std::move(gate)), false) {}
  ~LinkEnd() override { scribe_->close(); }

  const Peer& peer() const override { return scribe_->peer(); }
  Duration silence() const override { return scribe_->liveness().silence(); }
  void on_close(std::function<void()> closed) override {
    scribe_->liveness().on_end(std::move(closed));
  }
  void close() override { scribe_->close(); }

  Scribe& scribe() const { return *scribe_; }

 private:
  caf::intrusive_ptr<Scribe> scribe_;
};

class MastersEnd final : public LinkEnd<AgentLink> {
 public:
  MastersEnd(caf::actor_system& system, TlsSocket socket, const std::shared_ptr<Gate>& gate,
             Epoch epoch)
      : LinkEnd(system, std::move(socket), gate), gate_(gate), epoch_(epoch) {}

  void serve(const caf::strong_actor_ptr& session) override {
    allow(session->id());
    scribe().serve(session, epoch_);
  }
  void refuse(const std::string& why) override { scribe().refuse(why); }
  void allow(caf::actor_id actor) override { gate_->allow(actor); }
  void forbid(caf::actor_id actor) override { gate_->forbid(actor); }

 private:
  std::shared_ptr<Gate> gate_;
  Epoch epoch_;
};

std::shared_ptr<AgentLink> link_to_agent(caf::actor_system& system, TlsSocket socket, Epoch epoch) {
  std::vector<char> node;
  caf::binary_serializer sink(system, node);
  system.node().serialize(sink);
  const auto gate = std::make_shared<Gate>(std::string(node.begin(), node.end()),
                                           socket.peer().fingerprint, types_to_master());
  return std::make_shared<MastersEnd>(system, std::move(socket), gate, epoch);
}

}  // namespace

struct Listener::Parts : Acceptor {
  using Acceptor::Acceptor;
};

Listener::Listener(caf::actor_system& system, const Credentials& credentials,
                   const Address& address, Arrived arrived, ErrandServer* errands, Epoch epoch)
    : parts_(std::make_unique<Parts>(
          credentials, address,
          [&system, errands, epoch, arrived = std::move(arrived)](TlsSocket socket) {
            if (!socket.is_errand()) {
              arrived(link_to_agent(system, std::move(socket), epoch));
            } else if (errands != nullptr) {
              errands->serve(std::move(socket));
            }
          })) {}

Listener::~Listener() = default;

Address Listener::address() const { return parts_->address(); }

struct Dialer::Parts {
  Parts(caf::actor_system& own, const Credentials& credentials, const Address& address)
      : system(own), master(address), caller(credentials, address, aborted) {}

  caf::actor_system& system;
  Address master;
  StopSignal aborted;
  Caller caller;
};

Dialer::Dialer(caf::actor_system& system, const Credentials& credentials, const Address& master)
    : parts_(std::make_unique<Parts>(system, credentials, master)) {}

Dialer::~Dialer() = default;

Connection Dialer::dial(Duration patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  try {
    const auto link =
        std::make_shared<LinkEnd<Link>>(parts_->system, parts_->caller.call(deadline));
    auto given = link->scribe().join();
    if (const auto session = parts_->caller.await(given, deadline)) {
      return {link, session, parts_->caller.greeting().version, parts_->caller.greeting().epoch};
    }
    throw Error(Error::Kind::unavailable, "it closed the connection");
  } catch (const Error& error) {
    throw Error(error.kind(),
                "cannot connect to the master at " + parts_->master.text() + ": " + error.what());
  }
}

void Dialer::redirect(const Credentials& credentials, const Address& master) {
  parts_->master = master;
  parts_->caller.redirect(credentials, master);
}

void Dialer::abort() { parts_->aborted.raise(); }

}  // namespace drover
