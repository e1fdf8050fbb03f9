#include "tools/http/channel.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include <cerrno>
#include <csignal>

#include "messages/result.hpp"

namespace drover::http {
namespace {

template <class Thing, class Free>
std::unique_ptr<Thing, Free> own(Thing* thing, Free free) {
  if (thing == nullptr) {
    throw Error(Error::Kind::unavailable, "can't set up TLS: a key or certificate is unusable");
  }
  return {thing, free};
}

auto reader_of(const std::string& pem) {
  return own(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free);
}

auto certificate_in(const std::string& pem) {
  return own(PEM_read_bio_X509(reader_of(pem).get(), nullptr, nullptr, nullptr), X509_free);
}

std::string pem_of(X509* certificate) {
  const auto memory = own(BIO_new(BIO_s_mem()), BIO_free);
  PEM_write_bio_X509(memory.get(), certificate);
  char* text = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

/// An agent's certificate has the same authority, but not the purpose of a server.
bool issued_to_server(X509* certificate, X509* authority) {
  const auto trusted = own(X509_STORE_new(), X509_STORE_free);
  const auto check = own(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  return X509_STORE_add_cert(trusted.get(), authority) == 1 &&
         X509_STORE_CTX_init(check.get(), trusted.get(), certificate, nullptr) == 1 &&
         X509_STORE_CTX_set_purpose(check.get(), X509_PURPOSE_SSL_SERVER) == 1 &&
         X509_verify_cert(check.get()) == 1;
}

TlsContext make_context(const SSL_METHOD* method) {
  std::signal(SIGPIPE, SIG_IGN);  // OpenSSL writes without MSG_NOSIGNAL.
  TlsContext context = own(SSL_CTX_new(method), SSL_CTX_free);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  return context;
}

Channel::Progress plain_progress(ssize_t count, Channel::State wait) {
  if (count > 0) {
    return {Channel::State::ready, static_cast<std::size_t>(count)};
  }
  if (count == 0) {
    return {Channel::State::closed};
  }
  return {errno == EAGAIN || errno == EINTR ? wait : Channel::State::broken};
}

}  // namespace

TlsContext server_tls(const Credentials& credentials) {
  TlsContext context = make_context(TLS_server_method());
  const auto key =
      own(PEM_read_bio_PrivateKey(reader_of(credentials.key).get(), nullptr, nullptr, nullptr),
          EVP_PKEY_free);
  if (SSL_CTX_use_certificate(context.get(), certificate_in(credentials.certificate).get()) != 1 ||
      SSL_CTX_add1_chain_cert(context.get(), certificate_in(credentials.authority).get()) != 1 ||
      SSL_CTX_use_PrivateKey(context.get(), key.get()) != 1) {
    throw Error(Error::Kind::unavailable, "can't set up TLS: the key doesn't fit the certificate");
  }
  return context;
}

TlsContext client_tls() { return make_context(TLS_client_method()); }

Channel::Channel(int socket, const TlsContext& tls) : socket_(socket), tls_(nullptr, SSL_free) {
  if (tls) {
    tls_.reset(own(SSL_new(tls.get()), SSL_free).release());
    SSL_set_fd(tls_.get(), socket);
    (SSL_is_server(tls_.get()) != 0 ? SSL_set_accept_state : SSL_set_connect_state)(tls_.get());
  }
}

Channel::Progress Channel::shake_hands() {
  if (!tls_) {
    return {};
  }
  ERR_clear_error();
  return tls_progress(SSL_do_handshake(tls_.get()), 0);
}

Channel::Progress Channel::read(std::span<char> room) {
  if (!tls_) {
    return plain_progress(::recv(socket_, room.data(), room.size(), 0), State::wants_input);
  }
  ERR_clear_error();
  std::size_t count = 0;
  const int result = SSL_read_ex(tls_.get(), room.data(), room.size(), &count);
  return tls_progress(result, count);
}

Channel::Progress Channel::write(std::string_view bytes) {
  if (!tls_) {
    return plain_progress(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL),
                          State::wants_output);
  }
  ERR_clear_error();
  std::size_t count = 0;
  const int result = SSL_write_ex(tls_.get(), bytes.data(), bytes.size(), &count);
  return tls_progress(result, count);
}

void Channel::end_output() {
  if (tls_) {
    SSL_shutdown(tls_.get());
  }
  ::shutdown(socket_, SHUT_WR);
}

bool Channel::is_master_under(const Digest& authority) const {
  const auto* chain = tls_ ? SSL_get_peer_cert_chain(tls_.get()) : nullptr;
  for (int index = 1; index < sk_X509_num(chain); ++index) {
    if (fingerprint_of(pem_of(sk_X509_value(chain, index))) == authority) {
      return issued_to_server(sk_X509_value(chain, 0), sk_X509_value(chain, index));
    }
  }
  return false;
}

Channel::Progress Channel::tls_progress(int result, std::size_t bytes) const {
  switch (SSL_get_error(tls_.get(), result)) {
    case SSL_ERROR_NONE:
      return {State::ready, bytes};
    case SSL_ERROR_WANT_READ:
      return {State::wants_input};
    case SSL_ERROR_WANT_WRITE:
      return {State::wants_output};
    case SSL_ERROR_ZERO_RETURN:
      return {State::closed};
    default:
      return {State::broken};
  }
}

}  // namespace drover::http
