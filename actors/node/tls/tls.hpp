// Mutual TLS 1.3 on sockets that never block.
//
// Each side accepts only a certificate of its own authority that is made for the other's role.
// Host names and dates play no part, so tunnels and wrong clocks do no harm.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "actors/node/tls/certificates.hpp"
#include "actors/node/tls/link.hpp"
#include "actors/platform/file.hpp"
#include "config/address.hpp"
#include "messages/result.hpp"

struct ssl_ctx_st;
struct ssl_st;

namespace drover {

class TlsContext {
 public:
  enum class Side { master, agent };

  /// Throws Error if the credentials are damaged.
  TlsContext(Side side, const Credentials& credentials);

 private:
  friend class TlsSocket;
  Side side_;
  std::unique_ptr<ssl_ctx_st, void (*)(ssl_ctx_st*)> context_;
};

/// One thread at a time may use it. It may outlive its context.
///
/// The end of the connection, for any reason, is thrown as an Error: `forbidden` if the peer has
/// rejected our certificate, and otherwise `unavailable`.
class TlsSocket {
 public:
  TlsSocket(const TlsContext& context, Fd socket, Address remote);

  /// Before the handshake, says that this connection is for an errand and not for CAF.
  void announce_errand();
  /// Whether the handshake is complete. If not, wait for awaited() and call again.
  bool shake_hands();
  /// Both return how many bytes they moved. After 0, wait for awaited().
  std::size_t read(std::span<char> space);
  std::size_t write(std::span<const char> bytes);

  /// POLLIN or POLLOUT.
  short awaited() const;
  /// Whether bytes are waiting that have left the socket, so that polling it can't tell.
  bool has_unread() const;
  /// These three are known once the handshake is complete.
  Peer peer() const;
  std::string peer_certificate() const;
  bool is_errand() const;
  int fd() const { return socket_.get(); }

 private:
  /// Whether the call that gave `result` succeeded. False if it must wait.
  bool succeeded(int result);

  Fd socket_;
  Address remote_;
  std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
};

}  // namespace drover
