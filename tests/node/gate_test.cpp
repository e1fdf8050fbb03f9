#include "actors/node/transport/gate.hpp"

#include <doctest/doctest.h>

#include "messages/result.hpp"

namespace drover {
namespace {

using namespace std::string_literals;
using enum FrameHeader::Operation;

constexpr std::uint64_t one_way = std::uint64_t{1} << 60;
constexpr std::uint64_t session = 7;

std::string node_id(char process, char hash) {
  return "kindkind\0\0\0"s + process + std::string(node_hash_size, hash);
}

std::string message_of(const std::string& types) {
  return "\0\0"s + static_cast<char>(types.size()) + types;
}

struct ClosedGate {
  static Digest key() {
    Digest digest;
    digest.bytes.fill('a');
    return digest;
  }

  const Gate::TypeNames types{"Hello", "Pong"};
  const std::string master = node_id(1, 'm');
  const std::string agent = node_id(2, 'a');
  const std::string hello = '\0' + message_of("@<>+Hello");
  const std::string ended = agent + master + "\1category" + message_of("@<>");
  Gate gate{master, key(), types};
  FrameHeader direct{
      .operation = direct_message, .message_id = one_way, .sender = 1, .receiver = session};
};

struct OpenGate : ClosedGate {
  OpenGate() {
    gate.allow(session);
    gate.admits({client_handshake}, agent);
  }
};

TEST_CASE_FIXTURE(ClosedGate, "nothing passes the gate before the handshake") {
  gate.allow(session);
  CHECK_THROWS_WITH(gate.admits(direct, hello), "it spoke before its handshake");
}

TEST_CASE_FIXTURE(ClosedGate, "an agent may have only the node id that its key implies") {
  for (const std::string& other :
       {master, node_id(2, 'b'), node_id(0, 'a'), agent + "a", "other..." + agent.substr(8), ""s}) {
    CHECK_THROWS_AS(gate.admits({client_handshake}, other), Error);
  }
  CHECK(gate.admits({client_handshake}, agent));
}

TEST_CASE_FIXTURE(OpenGate, "an agent may repeat its handshake, but not change its node id") {
  CHECK(gate.admits({client_handshake}, agent));
  CHECK_THROWS_WITH(gate.admits({client_handshake}, node_id(3, 'a')), "it changed its node id");
}

TEST_CASE_FIXTURE(OpenGate, "a message reaches an actor only while that actor is allowed") {
  direct.receiver = 8;
  CHECK(!gate.admits(direct, hello));
  gate.allow(8);
  CHECK(gate.admits(direct, hello));
  gate.forbid(8);
  CHECK(!gate.admits(direct, hello));
}

TEST_CASE_FIXTURE(OpenGate, "a message to a named receiver is dropped quietly") {
  direct.flags = FrameHeader::named_receiver_flag;
  CHECK(!gate.admits(direct, hello));
}

TEST_CASE_FIXTURE(OpenGate, "requests, responses and stream traffic are violations") {
  for (const std::uint64_t id : {one_way | 1, one_way | one_way << 3, 2 * one_way, 3 * one_way}) {
    direct.message_id = id;
    CHECK_THROWS_WITH(gate.admits(direct, hello), "it sent a request or a response");
  }
}

TEST_CASE_FIXTURE(OpenGate, "a forwarding stack is a violation") {
  CHECK_THROWS_WITH(gate.admits(direct, '\1' + hello.substr(1)),
                    "it sent a message with a forwarding stack");
}

TEST_CASE_FIXTURE(OpenGate, "a message must be of exactly one listed type") {
  for (const char* other : {"@<>", "@<>+", "@<>+@exit", "@<>+Hello+Pong", "@<>+Hell", "Hello"}) {
    CHECK_THROWS_AS(gate.admits(direct, '\0' + message_of(other)), Error);
  }
  for (std::size_t size = 0; size < hello.size(); ++size) {
    CHECK_THROWS_AS(gate.admits(direct, hello.substr(0, size)), Error);
  }
}

TEST_CASE_FIXTURE(OpenGate, "routed messages and other kinds of frame are violations") {
  for (const auto operation : {server_handshake, routed_message, FrameHeader::Operation{200}}) {
    direct.operation = operation;
    CHECK_THROWS_AS(gate.admits(direct, agent + master + hello), Error);
  }
}

TEST_CASE_FIXTURE(OpenGate, "monitor and down messages go only from the agent to the master") {
  CHECK(gate.admits({monitor_message}, agent + master));
  CHECK(gate.admits({down_message}, ended));
  for (const auto operation : {monitor_message, down_message}) {
    CHECK_THROWS_AS(gate.admits({operation}, node_id(2, 'b') + master), Error);
    CHECK_THROWS_AS(gate.admits({operation}, agent + node_id(2, 'b')), Error);
  }
}

TEST_CASE_FIXTURE(OpenGate, "a down message may give a text as its reason, and nothing else") {
  const std::string start = agent + master + "\1category";
  CHECK(gate.admits({down_message}, start + message_of("@<>+@str") + "\2no"));
  CHECK(!gate.admits({down_message}, start + message_of("@<>+@actor")));
  CHECK(!gate.admits({down_message}, agent + master));
}

TEST_CASE_FIXTURE(OpenGate, "an agent's living senders are bounded") {
  for (direct.sender = 1; direct.sender <= Gate::sender_limit; ++direct.sender) {
    gate.admits(direct, hello);
  }
  gate.admits({.operation = down_message, .sender = 1}, ended);
  CHECK(gate.admits(direct, hello));
  ++direct.sender;
  CHECK_THROWS_AS(gate.admits(direct, hello), Error);
}

}  // namespace
}  // namespace drover
