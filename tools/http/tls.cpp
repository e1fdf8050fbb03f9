#include "tools/http/tls.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <boost/asio/ssl/context.hpp>

#include "actors/node/tls/openssl.hpp"
#include "messages/result.hpp"

namespace drover::http {
namespace {

using Context = boost::asio::ssl::context;

/// As ALPN spells them. The first asks for the pinned authority, and a proxy picks the second.
constexpr std::string_view client_protocols = "\006drover\010http/1.1";

template <class Thing, class Free>
std::unique_ptr<Thing, Free> own(Thing* thing, Free free) {
  if (thing == nullptr) {
    throw Error(Error::Kind::unavailable, "can't set up TLS: a key or certificate is unusable");
  }
  return {thing, free};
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

TlsContext make_context(Context::method method) {
  auto context = std::make_shared<Context>(method);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  SSL_CTX_set_session_cache_mode(context->native_handle(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context->native_handle(), 0);
  return context;
}

}  // namespace

TlsContext server_tls(const Credentials& credentials) {
  TlsContext context = make_context(Context::tls_server);
  context->use_certificate_chain(
      boost::asio::buffer(credentials.certificate + credentials.authority));
  context->use_private_key(boost::asio::buffer(credentials.key), Context::pem);
  return context;
}

TlsContext operator_tls(const fs::path& chain, const fs::path& key, const TlsContext& own) {
  const TlsContext context = make_context(Context::tls_server);
  const auto require = [](bool succeeded, const fs::path& file, std::string_view content) {
    ERR_clear_error();
    if (!succeeded) {
      const File readable(file, O_RDONLY);  // Throws the plainer reason, if that is the one.
      throw Error(Error::Kind::invalid,
                  fmt::format("{} must hold {}, as PEM", file.string(), content));
    }
  };
  SSL_CTX_set_default_passwd_cb(context->native_handle(),
                                [](char*, int, int, void*) { return -1; });
  require(SSL_CTX_use_certificate_chain_file(context->native_handle(), chain.c_str()) == 1, chain,
          "a certificate and then those of its issuers");
  require(
      SSL_CTX_use_PrivateKey_file(context->native_handle(), key.c_str(), SSL_FILETYPE_PEM) == 1 &&
          SSL_CTX_check_private_key(context->native_handle()) == 1,
      key, "the key of that certificate, with no passphrase");
  SSL_CTX_set_client_hello_cb(context->native_handle(), switch_for_own_clients,
                              own->native_handle());
  return {std::make_shared<std::pair<TlsContext, TlsContext>>(context, own), context.get()};
}

TlsContext client_tls() {
  TlsContext context = make_context(Context::tls_client);
  SSL_CTX_set_alpn_protos(context->native_handle(),
                          reinterpret_cast<const unsigned char*>(client_protocols.data()),
                          client_protocols.size());
  return context;
}

bool is_ip_address(const std::string& host) {
  return openssl::Owned<ASN1_STRING>(a2i_IPADDRESS(host.c_str())) != nullptr;
}

bool is_master_under(const SSL* session, const Digest& authority) {
  const auto* chain = SSL_get_peer_cert_chain(session);
  for (int index = 1; index < sk_X509_num(chain); ++index) {
    if (fingerprint_of(pem_of(sk_X509_value(chain, index))) == authority) {
      return issued_to_server(sk_X509_value(chain, 0), sk_X509_value(chain, index));
    }
  }
  return false;
}

std::optional<std::string> distrust_as(const SSL* session, const std::string& host) {
  auto* chain = SSL_get_peer_cert_chain(session);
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

}  // namespace drover::http
