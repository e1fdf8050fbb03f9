#include "tools/http/channel.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <sys/socket.h>

#include <cerrno>
#include <csignal>

#include "actors/node/openssl.hpp"
#include "messages/result.hpp"

namespace drover::http {
namespace {

/// As ALPN spells them. The first asks for the pinned authority, and a proxy picks the second.
constexpr std::string_view client_protocols = "\006drover\010http/1.1";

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

bool is_ip_address(const std::string& host) {
  return openssl::Owned<ASN1_STRING>(a2i_IPADDRESS(host.c_str())) != nullptr;
}

int switch_for_own_clients(SSL* session, int*, void* own_context) {
  const unsigned char* list = nullptr;
  std::size_t size = 0;
  if (SSL_client_hello_get0_ext(session, TLSEXT_TYPE_application_layer_protocol_negotiation, &list,
                                &size) == 1 &&
      std::string_view(reinterpret_cast<const char*>(list), size).ends_with(client_protocols)) {
    SSL_set_SSL_CTX(session, static_cast<SSL_CTX*>(own_context));
  }
  return SSL_CLIENT_HELLO_SUCCESS;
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

TlsContext operator_tls(const fs::path& chain, const fs::path& key, const TlsContext& own) {
  const TlsContext context = make_context(TLS_server_method());
  const auto require = [](bool succeeded, const fs::path& file, std::string_view content) {
    ERR_clear_error();
    if (!succeeded) {
      const File readable(file, O_RDONLY);  // Throws the plainer reason, if that is the one.
      throw Error(Error::Kind::invalid,
                  fmt::format("{} must hold {}, as PEM", file.string(), content));
    }
  };
  SSL_CTX_set_default_passwd_cb(context.get(), [](char*, int, int, void*) { return -1; });
  require(SSL_CTX_use_certificate_chain_file(context.get(), chain.c_str()) == 1, chain,
          "a certificate and then those of its issuers");
  require(SSL_CTX_use_PrivateKey_file(context.get(), key.c_str(), SSL_FILETYPE_PEM) == 1 &&
              SSL_CTX_check_private_key(context.get()) == 1,
          key, "the key of that certificate, with no passphrase");
  SSL_CTX_set_client_hello_cb(context.get(), switch_for_own_clients, own.get());
  return {std::make_shared<std::pair<TlsContext, TlsContext>>(context, own), context.get()};
}

TlsContext client_tls() {
  TlsContext context = make_context(TLS_client_method());
  SSL_CTX_set_alpn_protos(context.get(),
                          reinterpret_cast<const unsigned char*>(client_protocols.data()),
                          client_protocols.size());
  return context;
}

Channel::Channel(int socket, const TlsContext& tls) : socket_(socket), tls_(nullptr, SSL_free) {
  if (tls) {
    tls_.reset(own(SSL_new(tls.get()), SSL_free).release());
    SSL_set_fd(tls_.get(), socket);
    (SSL_is_server(tls_.get()) != 0 ? SSL_set_accept_state : SSL_set_connect_state)(tls_.get());
  }
}

Channel::Progress Channel::shake_hands(const std::string& host) {
  if (!tls_) {
    return {};
  }
  if (SSL_in_before(tls_.get()) != 0 && !is_ip_address(host)) {
    SSL_ctrl(tls_.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
             std::string(host).data());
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

std::optional<std::string> Channel::distrust_as(const std::string& host) const {
  auto* chain = tls_ ? SSL_get_peer_cert_chain(tls_.get()) : nullptr;
  const auto trusted = own(X509_STORE_new(), X509_STORE_free);
  const auto check = own(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  if (sk_X509_num(chain) < 1 || X509_STORE_set_default_paths(trusted.get()) != 1 ||
      X509_STORE_CTX_init(check.get(), trusted.get(), sk_X509_value(chain, 0), chain) != 1 ||
      X509_STORE_CTX_set_purpose(check.get(), X509_PURPOSE_SSL_SERVER) != 1) {
    return "no certificate";
  }
  X509_VERIFY_PARAM* wanted = X509_STORE_CTX_get0_param(check.get());
  const int named = is_ip_address(host) ? X509_VERIFY_PARAM_set1_ip_asc(wanted, host.c_str())
                                        : X509_VERIFY_PARAM_set1_host(wanted, host.c_str(), 0);
  if (named == 1 && X509_verify_cert(check.get()) == 1) {
    return std::nullopt;
  }
  return X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get()));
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
