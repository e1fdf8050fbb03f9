#include <doctest/doctest.h>
#include <unistd.h>

#include <mutex>

#include "actors/node/tls/acceptor.hpp"
#include "actors/node/tls/caller.hpp"
#include "actors/node/tls/greeting.hpp"
#include "actors/platform/process.hpp"
#include "messages/version.hpp"
#include "tests/node/farm_keys.hpp"
#include "tests/node/polling.hpp"
#include "tests/support/eventually.hpp"

namespace drover::test {
namespace {

using namespace std::chrono_literals;
using enum Error::Kind;

const Address loopback{"127.0.0.1", 0};

Caller::Time within(Duration time) { return std::chrono::steady_clock::now() + time; }

/// A master that says `greeting` to each agent, and remembers who called.
struct Port : FarmKeys {
  void open(HandshakeLimits limits = {}, const Address& address = loopback) {
    const auto greet = [this](TlsSocket socket) {
      const std::lock_guard lock(mutex);
      peers.push_back(socket.peer());
      socket.write(greeting);
    };
    acceptor.emplace(master_keys, address, greet, limits);
  }

  TlsSocket call(const Credentials& credentials) {
    return Caller(credentials, acceptor->address(), stopping).call(within(60s));
  }

  Fd connect_plainly() const {
    Fd socket = begin_connecting(resolve(acceptor->address()).front());
    REQUIRE(eventually([&] { return is_ready(socket.get(), POLLOUT); }));
    return socket;
  }

  std::vector<Peer> callers() {
    const std::lock_guard lock(mutex);
    return peers;
  }

  std::string greeting = welcoming_greeting();
  StopSignal stopping;
  std::mutex mutex;
  std::vector<Peer> peers;
  std::optional<Acceptor> acceptor;
};

TEST_CASE_FIXTURE(Port, "each side learns who the other is, whatever host was dialled") {
  open();
  CHECK(call(agent_keys).peer().fingerprint == fingerprint_of(master_keys.certificate));
  REQUIRE(callers().size() == 1);
  CHECK(callers()[0].name == "linux-1");
  CHECK(callers()[0].fingerprint == fingerprint_of(agent_keys.certificate));
  CHECK(callers()[0].address.starts_with("127.0.0.1:"));
}

TEST_CASE_FIXTURE(Port, "the master accepts only agents' certificates of its own authority") {
  open();
  Credentials stranger = FarmKeys().agent_keys;
  stranger.authority = authority.certificate();
  CHECK(!result_of([&] { call(stranger); }));
  CHECK(!result_of([&] { call(master_keys); }));
  CHECK(callers().empty());
}

TEST_CASE_FIXTURE(Port, "an agent takes neither another agent nor a stranger for its master") {
  SUBCASE("another agent") { master_keys = enrol("master"); }
  SUBCASE("a stranger") { master_keys = FarmKeys().master_keys; }
  open();
  CHECK(fails_with(unavailable, "this farm's authority", [&] { call(agent_keys); }));
}

TEST_CASE_FIXTURE(Port, "another protocol version is a conflict that names both") {
  greeting = "drover 9999 anything at all\n";
  open();
  CHECK(fails_with(conflict,
                   "version 9999 and this agent speaks version " + std::to_string(protocol_version),
                   [&] { call(agent_keys); }));
}

TEST_CASE_FIXTURE(Port, "a caller reads no byte past the greeting") {
  greeting += "next";
  open();
  std::string rest(4, ' ');
  CHECK(call(agent_keys).read(rest) == 4);
  CHECK(rest == "next");
}

TEST_CASE("a refusal is one bounded line, whatever its reason holds") {
  const std::string line = refusing_greeting("no\nok" + std::string(5000, '!'));
  CHECK(line.size() == greeting_size_limit);
  CHECK(line.find('\n') == line.size() - 1);
  CHECK(fails_with(forbidden, "no?ok!", [&] { check_greeting(line); }));
  CHECK(fails_with(unavailable, "greet", [&] { check_greeting("SSH-2.0\n"); }));
}

TEST_CASE_FIXTURE(Port, "silent clients are evicted, oldest first, to let an agent in") {
  open({.at_once = 3, .deadline = 1h, .grace = 0ms});
  const std::array silent{connect_plainly(), connect_plainly(), connect_plainly()};
  CHECK_NOTHROW(call(agent_keys));
  CHECK(eventually([&] { return was_dropped(silent[0].get()); }));
  CHECK(!was_dropped(silent[2].get()));
}

TEST_CASE_FIXTURE(Port, "a crowd of agents larger than the cap waits its turn") {
  open({.at_once = 2, .deadline = 1h, .grace = 1h});
  std::vector<std::future<TlsSocket>> calls;
  while (calls.size() < 12) {
    calls.push_back(std::async(std::launch::async, [this] { return call(agent_keys); }));
  }
  for (auto& outcome : calls) {
    CHECK_NOTHROW(outcome.get());
  }
}

TEST_CASE_FIXTURE(Port, "a caller that is connected stays for its greeting, past its deadline") {
  const auto deadline = within(2s);
  acceptor.emplace(master_keys, loopback, [&](TlsSocket socket) {
    std::this_thread::sleep_until(deadline + 500ms);
    socket.write(greeting);
  });
  CHECK_NOTHROW(Caller(agent_keys, acceptor->address(), stopping, 1h).call(deadline));
}

TEST_CASE_FIXTURE(Port, "a silent client is dropped at the deadline") {
  open({.deadline = 20ms});
  const Fd silent = connect_plainly();
  CHECK(eventually([&] { return was_dropped(silent.get()); }));
}

TEST_CASE_FIXTURE(Port, "a client that doesn't speak TLS is dropped, and harms nobody") {
  open({.deadline = 1h});
  const Fd probe = connect_plainly();
  const std::string request = "GET /healthz HTTP/1.1\r\n\r\n";
  REQUIRE(::write(probe.get(), request.data(), request.size()) > 0);
  CHECK(eventually([&] { return was_dropped(probe.get()); }));
  CHECK_NOTHROW(call(agent_keys));
}

TEST_CASE_FIXTURE(Port, "out of descriptors, the acceptor drops a silent client and carries on") {
  open({.deadline = 1h, .grace = 0ms});
  const Fd silent = connect_plainly();
  const TlsSocket first = call(agent_keys);  // So the silent one has been accepted.
  REQUIRE(eventually([&] { return was_dropped(first.fd()); }));
  const Endpoint endpoint = resolve(acceptor->address()).front();
  const Fd late(::socket(AF_INET, SOCK_STREAM, 0));

  const auto limit = static_cast<std::uint64_t>(::getdtablesize());
  set_open_file_limit(64);
  std::vector<Fd> hoard;
  while (Fd spare{::dup(late.get())}) {
    hoard.push_back(std::move(spare));
  }
  const bool evicted = ::connect(late.get(), endpoint.raw(), endpoint.size) == 0 &&
                       eventually([&] { return was_dropped(silent.get()); });
  hoard.clear();
  set_open_file_limit(limit);
  CHECK(evicted);
  CHECK_NOTHROW(call(agent_keys));
}

TEST_CASE_FIXTURE(Port, "a busy port is named, and is free again as soon as its master stops") {
  open();
  const Address address = acceptor->address();
  const TlsSocket lingering = call(agent_keys);
  CHECK(fails_with(conflict, address.text() + ": the port is already in use",
                   [&] { listen_on(address); }));
  CHECK_NOTHROW(open({}, address));
}

TEST_CASE_FIXTURE(Port, "a call to a port that never answers ends at its deadline, or on abort") {
  const Fd mute = listen_on(loopback);
  SUBCASE("deadline") {
    Caller caller(agent_keys, local_address(mute), stopping, 20ms);
    CHECK(fails_with(unavailable, "in time", [&] { caller.call(within(20ms)); }));
  }
  SUBCASE("abort") {
    Caller caller(agent_keys, local_address(mute), stopping);
    auto waiting = std::async(std::launch::async, [&] { caller.call(within(1h)); });
    CHECK(eventually([&] { return is_ready(mute.get(), POLLIN); }));
    stopping.raise();
    CHECK(fails_with(unavailable, "stopping", [&] { waiting.get(); }));
    CHECK(fails_with(unavailable, "stopping", [&] { caller.call(within(1h)); }));
  }
}

}  // namespace
}  // namespace drover::test
