#include "actors/node/transport/transport.hpp"

#include <doctest/doctest.h>

#include <caf/io/middleman.hpp>
#include <future>

#include "actors/node/actor.hpp"
#include "actors/node/runtime.hpp"
#include "messages/protocol.hpp"
#include "tests/node/farm_keys.hpp"
#include "tests/node/relay.hpp"
#include "tests/support/eventually.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;
using test::eventually;
using test::fails_with;

template <class Message>
struct Letter {
  Message message;
  caf::actor sender;
};

template <class Message>
Letter<Message> next(const caf::scoped_actor& receiver) {
  std::optional<Letter<Message>> letter;
  receiver->receive(
      [&](Message& message) {
        letter = {std::move(message), caf::actor_cast<caf::actor>(receiver->current_sender())};
      },
      caf::after(60s) >> [] {});
  return letter.value();
}

bool closes(Link& link) {
  const auto calls = std::make_shared<std::atomic<int>>();
  link.on_close([calls] { ++*calls; });
  return eventually([&] { return *calls == 1; });
}

/// Both ends of one connection.
struct Ends {
  std::shared_ptr<AgentLink> at_master;
  std::shared_ptr<Link> at_agent;
  caf::actor session;
};

/// A master and an agent in one process. The test plays the session and the agent's actor.
struct TwoNodes : test::FarmKeys {
  using Decide = std::function<void(AgentLink&)>;

  /// The master runs `decide` on the link that arrives.
  Ends connect(Dialer& through, const Decide& decide) {
    auto connection = std::async(std::launch::async, [&] { return through.dial(); });
    std::shared_ptr<AgentLink> link;
    REQUIRE(eventually([&] {
      link = arrival.exchange(nullptr);
      return link != nullptr;
    }));
    decide(*link);
    const Connection made = connection.get();
    return {link, made.link, caf::actor_cast<caf::actor>(made.session)};
  }
  Ends connect() { return connect(dialer, serve); }

  void check_both_ways(const Ends& ends, std::uint64_t number) {
    worker->send(ends.session, Pong{number});
    const auto pong = next<Pong>(session);
    CHECK(pong.message.number == number);
    session->send(pong.sender, Ping{number});
    CHECK(next<Ping>(worker).message.number == number);
  }

  Runtime master{"master", fingerprint_of(master_keys.certificate)};
  Runtime agent{"linux-1", fingerprint_of(agent_keys.certificate)};
  caf::scoped_actor session{master.node().system};
  caf::scoped_actor worker{agent.node().system};
  std::atomic<std::shared_ptr<AgentLink>> arrival;
  Listener listener{master.node().system, master_keys, Address{"127.0.0.1", 0},
                    [this](std::shared_ptr<AgentLink> link) { arrival = std::move(link); }};
  Dialer dialer{agent.node().system, agent_keys, listener.address()};
  Decide serve = [this](AgentLink& link) { link.serve(session->ctrl()); };
};

TEST_CASE_FIXTURE(TwoNodes, "messages flow both ways over a served link") {
  const Ends ends = connect();
  CHECK(ends.at_master->peer().name == "linux-1");
  CHECK(ends.at_agent->peer().name == "master");
  check_both_ways(ends, 1);
}

TEST_CASE_FIXTURE(TwoNodes, "messages of every size up to the limit arrive whole and in order") {
  const Ends ends = connect();
  const std::array<std::size_t, 7> sizes{0, 1, 16383, 16384, mebibyte, message_size_limit - 99, 2};
  const auto text = [](std::size_t size) {
    std::string bytes(size, '\0');
    for (std::size_t index = 0; index < size; index += 101) {
      bytes[index] = static_cast<char>(index + size);
    }
    return bytes;
  };
  for (const std::size_t size : sizes) {
    worker->send(ends.session, Pong{size, text(size)});
  }
  for (const std::size_t size : sizes) {
    const bool is_whole = next<Pong>(session).message.trouble == text(size);
    CHECK(is_whole);
  }
}

TEST_CASE_FIXTURE(TwoNodes, "an agent hears why it is refused") {
  CHECK(fails_with(Error::Kind::forbidden, "it was removed", [&] {
    connect(dialer, [](AgentLink& link) { link.refuse("it was removed"); });
  }));
}

TEST_CASE_FIXTURE(TwoNodes, "a link that is closed before or as it is served leaves no trace") {
  for (const bool served : {false, true}) {
    result_of([&] {
      connect(dialer, [&](AgentLink& link) {
        if (served) {
          serve(link);
        }
        link.close();
        CHECK(closes(link));
      });
    });
    check_both_ways(connect(), 1);
  }
}

TEST_CASE_FIXTURE(TwoNodes, "a master that isn't there is worth trying again") {
  const Fd reserved(::socket(AF_INET, SOCK_STREAM, 0));  // Bound, but not listening.
  const Endpoint any_port = resolve({"127.0.0.1", 0}).front();
  REQUIRE(::bind(reserved.get(), any_port.raw(), any_port.size) == 0);
  const Address gone = local_address(reserved);
  CHECK(fails_with(Error::Kind::unavailable, "cannot connect to the master at " + gone.text(),
                   [&] { Dialer(agent.node().system, agent_keys, gone).dial(); }));
}

TEST_CASE_FIXTURE(TwoNodes, "both ends learn of a close, and last words arrive first") {
  Ends ends = connect();
  worker->send(ends.session, Pong{});
  session->send(next<Pong>(session).sender, Dismiss{"goodbye"});
  ends.at_master.reset();
  CHECK(next<Dismiss>(worker).message.why == "goodbye");
  CHECK(closes(*ends.at_agent));
}

TEST_CASE_FIXTURE(TwoNodes, "silence grows until something arrives") {
  const Ends ends = connect();
  REQUIRE(eventually([&] { return ends.at_master->silence() > 30ms; }));
  const auto before = std::chrono::steady_clock::now();
  check_both_ways(ends, 1);
  const Duration silence = ends.at_master->silence();
  CHECK(silence <= std::chrono::steady_clock::now() - before);
}

TEST_CASE_FIXTURE(TwoNodes, "an agent reaches another actor only while it is allowed") {
  const Ends ends = connect();
  const caf::scoped_actor prefetch(master.node().system);
  worker->send(ends.session, Pong{});
  session->send(next<Pong>(session).sender,
                Welcome{caf::actor_cast<PrefetchActor>(prefetch->ctrl())});
  const auto remote = caf::actor_cast<caf::actor>(next<Welcome>(worker).message.prefetch);
  const auto try_to_reach = [&](std::uint64_t number) {
    worker->send(remote, Pong{number});
    check_both_ways(ends, number);  // So the gate has judged it.
  };
  try_to_reach(1);
  ends.at_master->allow(prefetch->id());
  try_to_reach(2);
  ends.at_master->forbid(prefetch->id());
  try_to_reach(3);
  CHECK(next<Pong>(prefetch).message.number == 2);
  CHECK(!prefetch->has_next_message());
}

TEST_CASE_FIXTURE(TwoNodes, "an agent reaches neither another agent nor what only that one may") {
  const Ends honest = connect();
  worker->send(honest.session, Pong{});
  const caf::actor honest_worker = next<Pong>(session).sender;
  const caf::scoped_actor writer(master.node().system);
  honest.at_master->allow(writer->id());

  const Credentials keys = enrol("linux-2");
  Runtime other("linux-2", fingerprint_of(keys.certificate));
  Dialer other_dialer(other.node().system, keys, listener.address());
  const Ends rogue = connect(other_dialer, serve);
  const caf::scoped_actor intruder(other.node().system);
  intruder->send(rogue.session, Pong{});
  const caf::actor at_master = next<Pong>(session).sender;
  const auto leak = [&](const auto& target) {
    session->send(at_master, Welcome{caf::actor_cast<PrefetchActor>(target)});
    return caf::actor_cast<caf::actor>(next<Welcome>(intruder).message.prefetch);
  };

  intruder->send(leak(writer->ctrl()), Pong{1});
  intruder->send(rogue.session, Pong{2});
  CHECK(next<Pong>(session).message.number == 2);  // So the gate has judged the first.
  CHECK(!writer->has_next_message());

  intruder->send(leak(honest_worker), Ping{3});
  CHECK(closes(*rogue.at_master));
  check_both_ways(honest, 4);
  CHECK(!worker->has_next_message());
}

TEST_CASE_FIXTURE(TwoNodes, "a violation closes the link, and nothing is delivered") {
  const Ends ends = connect();
  SUBCASE("an order to end") { worker->send_exit(ends.session, caf::exit_reason::kill); }
  SUBCASE("a message meant for agents") { worker->send(ends.session, Ping{}); }
  SUBCASE("two messages in one") { worker->send(ends.session, Pong{}, Pong{}); }
  SUBCASE("a request") { std::ignore = worker->request(ends.session, 60s, Pong{}); }
  SUBCASE("too many bytes") {
    worker->send(ends.session, Pong{1, std::string(message_size_limit, 'x')});
  }
  CHECK(closes(*ends.at_master));
  CHECK(closes(*ends.at_agent));
  CHECK(!session->has_next_message());
}

TEST_CASE_FIXTURE(TwoNodes, "an agent can't borrow another's certificate for its own node id") {
  Dialer borrowed(agent.node().system, enrol("linux-2"), listener.address());
  bool closed = false;
  result_of([&] {  // The agent may or may not get its session first.
    connect(borrowed, [&](AgentLink& link) {
      serve(link);
      closed = closes(link);
    });
  });
  CHECK(closed);
}

TEST_CASE_FIXTURE(TwoNodes, "the master learns when an agent's actor ends") {
  const Ends ends = connect();
  caf::error reason = caf::exit_reason::user_shutdown;
  SUBCASE("in good order") {}
  SUBCASE("by a crash") { reason = caf::make_error(caf::sec::runtime_error, std::string("oops")); }
  {
    const caf::scoped_actor shipper(agent.node().system);
    shipper->send(ends.session, Pong{});
    const caf::actor proxy = next<Pong>(session).sender;
    session->monitor(proxy);
    check_both_ways(ends, 1);  // So the agent knows that it is watched.
    shipper->cleanup(caf::error(reason), nullptr);
  }
  CHECK(next<caf::down_msg>(session).message.reason == reason);
}

TEST_CASE_FIXTURE(TwoNodes, "an agent that reconnects at once is heard, and hears") {
  Ends ends = connect();
  for (std::uint64_t round = 1; round <= 40; ++round) {
    check_both_ways(ends, round);
    ends.at_agent->close();
    ends = connect(dialer, [&](AgentLink& link) {
      ends.at_master->close();
      serve(link);
    });
  }
}

TEST_CASE_FIXTURE(TwoNodes, "an agent reconnects over a connection that is half open") {
  for (std::uint64_t round = 1; round <= 10; ++round) {
    test::Relay network(listener.address());
    Dialer relayed(agent.node().system, agent_keys, network.address());
    const Ends old = connect(relayed, serve);
    check_both_ways(old, round);
    network.cut();
    old.at_agent->close();
    const Ends fresh = connect(dialer, [&](AgentLink& link) {
      old.at_master->close();
      serve(link);
    });
    worker->send(old.session, Pong{0});  // The old connection's handles lead nowhere.
    check_both_ways(fresh, round);
  }
}

TEST_CASE_FIXTURE(TwoNodes, "a peer that stops reading is dropped before it fills the memory") {
  test::Relay network(listener.address());
  Dialer relayed(agent.node().system, agent_keys, network.address());
  const Ends ends = connect(relayed, serve);
  worker->send(ends.session, Pong{});
  const caf::actor proxy = next<Pong>(session).sender;
  network.cut();
  const caf::message large = caf::make_message(Dismiss{std::string(4 * mebibyte, 'x')});
  for (int count = 0; count < 40; ++count) {
    session->send(proxy, large);
  }
  CHECK(closes(*ends.at_master));
}

TEST_CASE_FIXTURE(TwoNodes, "an agent keeps a slow link that hundreds of logs are waiting for") {
  const Ends ends = connect();
  std::promise<void> resume;
  master.node().system.middleman().backend().post(
      [stall = resume.get_future().share()] { stall.wait(); });
  const caf::message credit = caf::make_message(Pong{0, std::string(256 * kibibyte, 'x')});
  constexpr int logs = 600;
  for (int log = 0; log < logs; ++log) {
    worker->send(ends.session, credit);
  }
  REQUIRE(eventually([&] { return credit.cvals()->unique(); }));  // All are in the outbox.
  resume.set_value();
  for (int log = 0; log < logs; ++log) {
    next<Pong>(session);
  }
  check_both_ways(ends, 1);
}

class LinkHolder : public Actor<AnyActor> {
 public:
  static constexpr auto kind = "holder";
  LinkHolder(Self self, std::shared_ptr<Link> link, bool has_child)
      : Actor(self), link_(std::move(link)) {
    after(1h, [link = link_] {});
    if (has_child) {
      supervise([this] { return spawn<LinkHolder>(below(), "child", link_, false); });
    }
  }
  Behavior behavior() override { return handlers(); }

 private:
  std::string doing() const override { return "holding"; }
  nlohmann::json state() const override { return nlohmann::json::object(); }
  std::shared_ptr<Link> link_;
};

TEST_CASE_FIXTURE(TwoNodes, "a runtime stops with timers pending and links open") {
  const Credentials keys = enrol("linux-2");
  Ends ends;
  std::atomic<bool> begun = false;
  std::atomic<bool> finished = false;
  {
    Runtime other("linux-2", fingerprint_of(keys.certificate));
    Dialer other_dialer(other.node().system, keys, listener.address());
    ends = connect(other_dialer, serve);
    ends.session = nullptr;
    spawn<LinkHolder>({other.node(), ""}, "", ends.at_agent, true);
    other.node().io.post([&, &directory = other.node().directory, link = ends.at_agent] {
      begun = true;
      finished = eventually([&] { return directory.entries().empty(); });
    });
    REQUIRE(eventually([&] { return begun.load(); }));
  }
  CHECK(finished);
  CHECK(closes(*ends.at_agent));
  CHECK(closes(*ends.at_master));
}

TEST_CASE_FIXTURE(TwoNodes, "a node's id comes from its key, and differs with each start") {
  const Digest key = fingerprint_of(agent_keys.certificate);
  Runtime again("linux-1", key);
  const caf::node_id& id = again.node().system.node();
  CHECK(id != agent.node().system.node());
  CHECK(caf::make_node_id(static_cast<const caf::node_id::default_data&>(*id).process_id(),
                          key.hex().substr(0, 40)) == id);
}

TEST_CASE_FIXTURE(TwoNodes, "a node offers its peers no spawn server and no configuration") {
  CHECK(!master.node().system.registry().get(caf::atom("SpawnServ")));
  CHECK(!master.node().system.registry().get(caf::atom("ConfigServ")));
}

}  // namespace
}  // namespace drover
