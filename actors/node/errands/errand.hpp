// An errand is one request from an agent to its master's cluster port, apart from CAF and the same
// in every version. The agent asks for the application protocol "drover-errand/1" in the usual
// mutual TLS handshake, and sends one of these lines:
//
//     manifest         the list of the master's program files; see BundleManifest
//     file NAME        one of those files
//     certificate      a new certificate for the caller's key, as PEM; empty if none is due
//
// The master gives one of these answers, and closes:
//
//     ok SIZE          and SIZE bytes
//     refused REASON   the caller is not a member of the farm
//     failed REASON
#pragma once

#include <functional>

#include "actors/node/tls/tls.hpp"
#include "actors/platform/stop_signal.hpp"

namespace drover {

/// Either end of an errand. Every call blocks, and throws Error if the peer stalls for longer than
/// `patience`, if the whole takes ten minutes, or once `stopping` is raised.
class Errand {
 public:
  using Sink = std::function<void(std::string_view)>;

  Errand(TlsSocket socket, Duration patience, const StopSignal& stopping);

  /// The agent's part. A refusal is `forbidden`, and an answer past `limit` is `too_large`.
  void ask(const std::string& request, std::uint64_t limit, const Sink& sink);

  /// Without its newline.
  std::string read_line();
  void write(std::string_view bytes);
  const TlsSocket& socket() const { return socket_; }

 private:
  using Clock = std::chrono::steady_clock;

  /// Repeats `move` until it has moved some bytes.
  std::size_t persist(const std::function<std::size_t()>& move);

  TlsSocket socket_;
  Duration patience_;
  Clock::time_point deadline_;
  const StopSignal& stopping_;
};

}  // namespace drover
