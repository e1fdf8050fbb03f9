#include "actors/node/tls/tls.hpp"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <poll.h>

#include <cerrno>
#include <system_error>

#include "actors/node/tls/openssl.hpp"

namespace drover {
namespace {

using openssl::require;

/// As ALPN lists it: after its length.
constexpr std::string_view errand_protocol = "\017drover-errand/1";

int choose_protocol(SSL*, const unsigned char** chosen, unsigned char* chosen_size,
                    const unsigned char* offered, unsigned int offered_size, void*) {
  if (std::string_view(reinterpret_cast<const char*>(offered), offered_size) != errand_protocol) {
    return SSL_TLSEXT_ERR_NOACK;
  }
  *chosen_size = offered[0];
  *chosen = offered + 1;
  return SSL_TLSEXT_ERR_OK;
}

bool rejects_our_certificate(unsigned long error) {
  switch (ERR_GET_REASON(error)) {
    case SSL_R_SSLV3_ALERT_BAD_CERTIFICATE:
    case SSL_R_SSLV3_ALERT_CERTIFICATE_UNKNOWN:
    case SSL_R_SSLV3_ALERT_UNSUPPORTED_CERTIFICATE:
    case SSL_R_TLSV1_ALERT_UNKNOWN_CA:
      return true;
    default:
      return false;
  }
}

std::string common_name(const X509* certificate) {
  const X509_NAME* subject = X509_get_subject_name(certificate);
  const int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
  require(index >= 0, "find the name in the peer's certificate");
  const ASN1_STRING* name = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index));
  return {reinterpret_cast<const char*>(ASN1_STRING_get0_data(name)),
          static_cast<std::size_t>(ASN1_STRING_length(name))};
}

}  // namespace

TlsContext::TlsContext(Side side, const Credentials& credentials)
    : side_(side), context_(SSL_CTX_new(TLS_method()), SSL_CTX_free) {
  SSL_CTX* context = context_.get();
  const auto key = openssl::read_key(credentials.key);
  const auto certificate = openssl::read_certificate(credentials.certificate);
  const auto authority = openssl::read_certificate(credentials.authority);
  const int peer_role = side == Side::master ? X509_PURPOSE_SSL_CLIENT : X509_PURPOSE_SSL_SERVER;
  require(context != nullptr && SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) == 1 &&
              SSL_CTX_use_certificate(context, certificate.get()) == 1 &&
              SSL_CTX_use_PrivateKey(context, key.get()) == 1 &&
              X509_STORE_add_cert(SSL_CTX_get_cert_store(context), authority.get()) == 1 &&
              SSL_CTX_set_purpose(context, peer_role) == 1,
          "use this node's key and certificate");
  X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_NO_CHECK_TIME);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // OpenSSL's first choice, AES-256, is slower and no safer beside P-256 keys.
  SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256");
  SSL_CTX_set_alpn_select_cb(context, choose_protocol, nullptr);
  // No resumption: every connection proves itself anew.
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  // Messages carry their own lengths, so a cut can't pass for an end.
  SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
}

TlsSocket::TlsSocket(const TlsContext& context, Fd socket, Address remote)
    : socket_(std::move(socket)),
      remote_(std::move(remote)),
      session_(SSL_new(context.context_.get()), SSL_free) {
  require(session_ && SSL_set_fd(session_.get(), fd()) == 1, "start TLS");
  const int on = 1;
  ::setsockopt(fd(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  if (context.side_ == TlsContext::Side::master) {
    SSL_set_accept_state(session_.get());
  } else {
    SSL_set_connect_state(session_.get());
  }
}

void TlsSocket::announce_errand() {
  require(SSL_set_alpn_protos(session_.get(),
                              reinterpret_cast<const unsigned char*>(errand_protocol.data()),
                              errand_protocol.size()) == 0,
          "start TLS");
}

// OpenSSL's queue of errors belongs to the thread. Anything left in it would be taken for a failure
// of the next connection that this thread serves, so each call begins by clearing it.

bool TlsSocket::shake_hands() {
  ERR_clear_error();
  return succeeded(SSL_do_handshake(session_.get()));
}

std::size_t TlsSocket::read(std::span<char> space) {
  ERR_clear_error();
  std::size_t count = 0;
  return succeeded(SSL_read_ex(session_.get(), space.data(), space.size(), &count)) ? count : 0;
}

std::size_t TlsSocket::write(std::span<const char> bytes) {
  ERR_clear_error();
  std::size_t count = 0;
  return succeeded(SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &count)) ? count : 0;
}

short TlsSocket::awaited() const { return SSL_want_write(session_.get()) ? POLLOUT : POLLIN; }

bool TlsSocket::has_unread() const { return SSL_pending(session_.get()) > 0; }

Peer TlsSocket::peer() const {
  const X509* certificate = SSL_get0_peer_certificate(session_.get());
  require(certificate != nullptr, "find the peer's certificate");
  return {.name = common_name(certificate),
          .fingerprint = openssl::fingerprint(certificate),
          .address = remote_.text()};
}

std::string TlsSocket::peer_certificate() const {
  const X509* certificate = SSL_get0_peer_certificate(session_.get());
  require(certificate != nullptr, "find the peer's certificate");
  return openssl::to_pem(*certificate);
}

bool TlsSocket::is_errand() const {
  const unsigned char* chosen = nullptr;
  unsigned int size = 0;
  SSL_get0_alpn_selected(session_.get(), &chosen, &size);
  return size > 0;
}

bool TlsSocket::succeeded(int result) {
  const int system_error = errno;
  const int outcome = SSL_get_error(session_.get(), result);
  if (outcome == SSL_ERROR_NONE || outcome == SSL_ERROR_WANT_READ ||
      outcome == SSL_ERROR_WANT_WRITE) {
    return outcome == SSL_ERROR_NONE;
  }
  const bool rejected = rejects_our_certificate(ERR_peek_last_error());
  const std::string reason = openssl::take_error();
  if (rejected) {
    throw Error(Error::Kind::forbidden, "it does not accept this node's certificate");
  }
  if (SSL_get_verify_result(session_.get()) != X509_V_OK) {
    throw Error(Error::Kind::unavailable,
                "its certificate was not made for that role by this farm's authority");
  }
  if (outcome == SSL_ERROR_SSL) {
    throw Error(Error::Kind::unavailable, "TLS failed: " + reason);
  }
  throw Error(Error::Kind::unavailable, outcome == SSL_ERROR_SYSCALL && system_error != 0
                                            ? std::generic_category().message(system_error)
                                            : "it closed the connection");
}

}  // namespace drover
