// CAF checks no schema, so these tests do. If one fails, a message has changed: raise
// protocol_version, and put the new sums here.

#include <doctest/doctest.h>

#include "actors/platform/hash.hpp"
#include "messages/protocol.hpp"
#include "tests/support/test_node.hpp"

namespace drover {
namespace {

/// Gives every field of a message a value of its own, and every list two elements.
struct Filler {
  using result_type = void;

  template <class... Fields>
  void operator()(Fields&... fields) {
    static_assert(!(caf::is_allowed_unsafe_message_type<Fields>::value || ...),
                  "CAF would silently skip this field");
    (fill(fields), ...);
  }

  template <class T>
  void fill(T& value) {
    if constexpr (Wire<T>) {
      value.inspect_fields(*this);
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = "text " + std::to_string(++count);
    } else if constexpr (std::is_same_v<T, Variables>) {
      value = {{"name", "value"}};
    } else if constexpr (std::ranges::range<T>) {
      if constexpr (requires { value.resize(2); }) {
        value.resize(2);
      }
      for (auto& element : value) {
        (*this)(element);
      }
    } else if constexpr (!caf::is_actor_handle<T>::value) {
      value = static_cast<T>(++count);
    }
  }

  int count = 0;
};

template <class Message>
std::vector<char> bytes_of(caf::actor_system& system, Message& message) {
  std::vector<char> bytes;
  REQUIRE(!caf::binary_serializer(system, bytes)(message));
  return bytes;
}

template <class Message>
std::string summary_of(caf::actor_system& system) {
  Message sent;
  Filler()(sent);
  const std::vector<char> bytes = bytes_of(system, sent);
  Message received;
  REQUIRE(!caf::binary_deserializer(system, bytes)(received));
  CHECK(bytes_of(system, received) == bytes);
  const Digest sum{sha256({bytes.data(), bytes.size()})};
  return std::string(Message::wire_name) + " " + sum.hex().substr(0, 8) + "\n";
}

template <class... Messages>
std::string summaries_of(WireList<Messages...>) {
  test::TestNode test;
  return (std::string("\n") + ... + summary_of<Messages>(test.node.system));
}

TEST_CASE("every message has the bytes that its protocol version promises") {
  CHECK(protocol_version == 4);
  CHECK(summaries_of(MessagesToMaster{} + MessagesToAgent{}) == R"(
Hello 83a0b409
Pong c7b38b0e
Report c9431fd2
SurveyAnswer 7b43dd07
OpenLog ca73761d
LogChunk 02611099
FlushLog cd266215
CacheHolds 24462035
BlobDropped ae216c2e
WantBytes 7bab96af
WantBlob ae216c2e
BytesStored cd266215
JvmReads 04ed9089
WantFile c7b38b0e
FilesUsed cdfa2bcd
BlobAdded 4a1e1a33
Welcome 51715f0f
Assign 66c970ac
Forget cd266215
Ping cd266215
Survey cd266215
Dismiss a0fa1b4a
FreeWorkspace aefff6dd
WipeWorkspaces a0fa1b4a
Masters 87ce51af
ResumeLog cd266215
LogAck 7236c00c
JarOutline e579de2b
BlobBytes 02b96786
BlobUnavailable 1e88efb8
MirrorFiles f1c26d96
ToolUnavailable c7b38b0e
EvictBlobs a0fa1b4a
)");
}

}  // namespace
}  // namespace drover
