// How much may wait at an agent. It takes 2 GiB of memory, so only `tools/dev/bench limits` runs
// it.
#include <doctest/doctest.h>

#include <future>

#include "actors/node/actor.hpp"
#include "actors/node/runtime.hpp"
#include "actors/node/transport/transport.hpp"
#include "messages/protocol.hpp"
#include "tests/node/farm_keys.hpp"
#include "tests/node/relay.hpp"
#include "tests/support/eventually.hpp"

namespace drover::link_limits {
namespace {

TEST_CASE("an agent closes a link for which more than 1 GiB waits" * doctest::test_suite("large") *
          doctest::skip()) {
  const test::FarmKeys keys;
  Runtime master("master", fingerprint_of(keys.master_keys.certificate));
  Runtime agent("linux-1", fingerprint_of(keys.agent_keys.certificate));
  const caf::scoped_actor session(master.node().system);
  const caf::scoped_actor worker(agent.node().system);
  std::atomic<std::shared_ptr<AgentLink>> arrival;
  Listener listener(master.node().system, keys.master_keys, Address{"127.0.0.1", 0},
                    [&](std::shared_ptr<AgentLink> link) { arrival = std::move(link); });
  test::Relay network(listener.address());
  Dialer dialer(agent.node().system, keys.agent_keys, network.address());
  auto dialled = std::async(std::launch::async, [&] { return dialer.dial(); });
  REQUIRE(test::eventually([&] { return arrival.load() != nullptr; }));
  arrival.load()->serve(session->ctrl());
  const Connection connection = dialled.get();
  const auto is_closed = std::make_shared<std::atomic<bool>>();
  connection.link->on_close([is_closed] { *is_closed = true; });
  network.cut();

  const caf::message large = caf::make_message(Pong{0, std::string(4 * mebibyte, 'x')});
  const auto send = [&](int count) {
    for (; count > 0; --count) {
      worker->send(caf::actor_cast<caf::actor>(connection.session), large);
    }
  };
  send(255);
  REQUIRE(test::eventually([&] { return large.cvals()->unique(); }));  // All are in the outbox.
  CHECK_FALSE(is_closed->load());
  send(10);  // The sockets have taken some MiB.
  CHECK(test::eventually([&] { return is_closed->load(); }));
}

}  // namespace
}  // namespace drover::link_limits
