#include "actors/node/transport/gate.hpp"

#include <algorithm>
#include <optional>

#include "messages/result.hpp"

namespace drover {
namespace {

// How CAF 0.17 lays out what the gate must read:
//
//   node id   kind (8 bytes), process number (4), hash (20)
//   message   two zero bytes, a string of its types, and their values
//   string    its length, in one byte if below 128, and its bytes
//   error     code (1), category (8), a message

constexpr std::size_t node_kind_size = 8;
constexpr std::size_t process_number_size = 4;
constexpr std::size_t error_code_size = 9;
constexpr std::string_view no_types = "@<>";
constexpr std::string_view first_type = "@<>+";
/// The id of a message of normal priority that is neither a request nor a response.
constexpr std::uint64_t one_way = std::uint64_t{1} << 60;

void require_of_peer(bool holds, const char* offence) {
  if (!holds) {
    throw Error(Error::Kind::forbidden, offence);
  }
}

bool is_zero(std::string_view bytes) { return bytes.find_first_not_of('\0') == bytes.npos; }

std::optional<std::string_view> types_of(std::string_view message) {
  if (message.size() < 3 || !is_zero(message.substr(0, 2))) {
    return std::nullopt;
  }
  const std::size_t length = static_cast<unsigned char>(message[2]);
  if (length >= 128 || length > message.size() - 3) {
    return std::nullopt;
  }
  return message.substr(3, length);
}

}  // namespace

Gate::Gate(std::string master, const Digest& agent_key, const TypeNames& types)
    : master_(std::move(master)),
      agent_hash_(agent_key.bytes.begin(), agent_key.bytes.begin() + node_hash_size),
      types_(types) {}

void Gate::allow(std::uint64_t actor) {
  const std::lock_guard lock(mutex_);
  allowed_.insert(actor);
}

void Gate::forbid(std::uint64_t actor) {
  const std::lock_guard lock(mutex_);
  allowed_.erase(actor);
}

bool Gate::admits(const FrameHeader& header, std::string_view payload) {
  using enum FrameHeader::Operation;
  require_of_peer(!agent_.empty() || header.operation == client_handshake,
                  "it spoke before its handshake");
  switch (header.operation) {
    case client_handshake:
      check_handshake(payload);
      return true;
    case direct_message:
      return admits_message(header, payload);
    case monitor_message:
      check_route(payload);
      return true;
    case down_message:
      return admits_down(header, payload);
    default:
      throw Error(Error::Kind::forbidden, "it sent a kind of frame that agents have no use for");
  }
}

void Gate::check_handshake(std::string_view node) {
  require_of_peer(node.size() == node_kind_size + process_number_size + node_hash_size &&
                      node.starts_with(std::string_view(master_).substr(0, node_kind_size)) &&
                      !is_zero(node.substr(node_kind_size, process_number_size)) &&
                      node.ends_with(agent_hash_),
                  "it gave a node id that does not match its certificate");
  require_of_peer(agent_.empty() || agent_ == node, "it changed its node id");
  agent_ = node;
}

bool Gate::admits_message(const FrameHeader& header, std::string_view payload) {
  if ((header.flags & FrameHeader::named_receiver_flag) != 0) {
    return false;  // CAF itself asks each new peer for its spawn server.
  }
  require_of_peer(header.message_id == one_way, "it sent a request or a response");
  require_of_peer(payload.starts_with('\0'), "it sent a message with a forwarding stack");
  const auto types = types_of(payload.substr(1));
  require_of_peer(
      types && types->starts_with(first_type) && types_.contains(types->substr(first_type.size())),
      "it sent a type of message that agents may not send");
  if (const std::lock_guard lock(mutex_); !allowed_.contains(header.receiver)) {
    return false;  // It may have been on its way as a build finished.
  }
  senders_.insert(header.sender);
  require_of_peer(senders_.size() <= sender_limit,
                  "it sent from more actors than an agent can have");
  return true;
}

bool Gate::admits_down(const FrameHeader& header, std::string_view payload) {
  const std::string_view reason = check_route(payload);
  // Any context but a text could hold actor handles, which CAF would take for routes to their
  // nodes.
  const auto context = types_of(reason.substr(std::min(error_code_size, reason.size())));
  if (context != no_types && context != "@<>+@str") {
    return false;
  }
  senders_.erase(header.sender);
  return true;
}

std::string_view Gate::check_route(std::string_view payload) const {
  const std::string route = agent_ + master_;
  require_of_peer(payload.starts_with(route), "it spoke for another node, or to another");
  return payload.substr(route.size());
}

}  // namespace drover
