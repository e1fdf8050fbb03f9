// Confines an agent: the master's scribe shows the gate each frame before CAF sees it.
//
// Left alone, CAF lets a peer send anything to any actor, end it, pose as another node, and route
// through the master to other agents. A build can read its agent's key, so it could do all that.
#pragma once

#include <cstdint>
#include <mutex>
#include <set>
#include <string>
#include <string_view>

#include "actors/node/transport/frame.hpp"
#include "messages/ids.hpp"

namespace drover {

/// How many bytes of a key's fingerprint go into its node's id.
constexpr std::size_t node_hash_size = 20;

/// Any thread may allow and forbid, while one judges.
class Gate {
 public:
  using TypeNames = std::set<std::string, std::less<>>;
  /// Each costs the master a proxy, until the agent says that the actor has ended.
  static constexpr std::size_t sender_limit = 16384;

  /// `master` is our node id as CAF serialises it. `types` must outlive the gate.
  Gate(std::string master, const Digest& agent_key, const TypeNames& types);

  void allow(std::uint64_t actor);
  void forbid(std::uint64_t actor);

  /// Whether the frame may pass. Throws a `forbidden` Error at one that no honest agent sends.
  bool admits(const FrameHeader& header, std::string_view payload);

 private:
  void check_handshake(std::string_view node);
  bool admits_message(const FrameHeader& header, std::string_view payload);
  bool admits_down(const FrameHeader& header, std::string_view payload);
  /// Returns what follows the two node ids.
  std::string_view check_route(std::string_view payload) const;

  const std::string master_;
  const std::string agent_hash_;
  const TypeNames& types_;
  std::string agent_;  ///< Its serialised node id, once it has given it.
  std::set<std::uint64_t> senders_;

  std::mutex mutex_;
  std::set<std::uint64_t> allowed_;
};

}  // namespace drover
