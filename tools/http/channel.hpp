// One end of a connection, plain or under TLS. No call blocks: each says what it waits for, so the
// server can wait in its event loop and the client in poll.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "actors/node/certificates.hpp"
#include "actors/platform/file.hpp"

struct ssl_st;
struct ssl_ctx_st;

namespace drover::http {

using TlsContext = std::shared_ptr<ssl_ctx_st>;

/// Presents the certificate together with its authority's. Throws Error.
TlsContext server_tls(const Credentials& credentials);
/// Presents the operator's chain, except to drover's own clients: they ask for `own`, which their
/// tokens pin, and so need neither a file nor the right host name. Throws Error.
TlsContext operator_tls(const fs::path& chain, const fs::path& key, const TlsContext& own);
/// Checks nothing by itself: ask the Channel about its peer before sending anything.
TlsContext client_tls();

class Channel {
 public:
  enum class State : std::uint8_t { ready, wants_input, wants_output, closed, broken };
  struct Progress {
    State state = State::ready;
    std::size_t bytes = 0;
  };

  /// Plain if `tls` is null. The socket stays the caller's.
  Channel(int socket, const TlsContext& tls);

  bool is_secure() const { return tls_ != nullptr; }

  /// Reading and writing shake hands by themselves, so only a client needs this.
  Progress shake_hands(const std::string& host);
  Progress read(std::span<char> room);
  /// After a wait, call it again with the same bytes.
  Progress write(std::string_view bytes);
  /// Tells the peer that nothing more will come.
  void end_output();

  /// Whether the peer has proved to be a master whose authority has this fingerprint.
  bool is_master_under(const Digest& authority) const;
  /// Why the system's trust store doesn't vouch for the peer as `host`. Nothing if it does.
  std::optional<std::string> distrust_as(const std::string& host) const;

 private:
  Progress tls_progress(int result, std::size_t bytes) const;

  int socket_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> tls_;
};

}  // namespace drover::http
