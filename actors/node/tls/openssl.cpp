#include "actors/node/tls/openssl.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>

#include "actors/platform/hash.hpp"
#include "messages/result.hpp"

namespace drover::openssl {
namespace {

constexpr std::size_t pem_size_limit = 64 * kibibyte;

/// Without this, an encrypted block makes OpenSSL ask the terminal for a pass phrase.
int no_pass_phrase(char*, int, int, void*) { return -1; }

template <class T>
Owned<T> read(T* (*parse)(BIO*, T**, pem_password_cb*, void*), const std::string& pem,
              const std::string& what) {
  if (pem.size() > pem_size_limit) {
    throw Error(Error::Kind::too_large, "the " + what + " is larger than the limit of 64 KiB");
  }
  const Owned<BIO> source(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  Owned<T> parsed(parse(source.get(), nullptr, no_pass_phrase, nullptr));
  ERR_clear_error();
  if (!parsed) {
    throw Error(Error::Kind::invalid, "the " + what + " is damaged or not in PEM form");
  }
  return parsed;
}

template <class Print>
std::string write(Print print) {
  const Owned<BIO> sink(BIO_new(BIO_s_mem()));
  require(sink && print(sink.get()) == 1, "write PEM");
  char* text = nullptr;
  const long size = BIO_get_mem_data(sink.get(), &text);
  return {text, static_cast<std::size_t>(size)};
}

}  // namespace

std::string take_error() {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return reason == nullptr ? "OpenSSL gave no reason" : reason;
}

void require(bool succeeded, const std::string& action) {
  if (!succeeded) {
    throw Error(Error::Kind::invalid, "cannot " + action + ": " + take_error());
  }
}

Owned<EVP_PKEY> read_key(const std::string& pem) {
  return read(PEM_read_bio_PrivateKey, pem, "key");
}

Owned<X509> read_certificate(const std::string& pem) {
  return read(PEM_read_bio_X509, pem, "certificate");
}

Owned<X509_REQ> read_request(const std::string& pem) {
  return read(PEM_read_bio_X509_REQ, pem, "certificate request");
}

std::string to_pem(const EVP_PKEY& key) {
  return write([&](BIO* sink) {
    return PEM_write_bio_PrivateKey(sink, &key, nullptr, nullptr, 0, nullptr, nullptr);
  });
}

std::string to_pem(const X509& certificate) {
  return write([&](BIO* sink) { return PEM_write_bio_X509(sink, &certificate); });
}

std::string to_pem(const X509_REQ& request) {
  return write([&](BIO* sink) { return PEM_write_bio_X509_REQ(sink, &request); });
}

namespace {

template <class Key>
Digest digest_of(const Key* key, int (*encode)(const Key*, unsigned char**)) {
  const int size = key == nullptr ? 0 : encode(key, nullptr);
  require(size > 0, "read a public key");
  std::string encoded(static_cast<std::size_t>(size), '\0');
  auto* cursor = reinterpret_cast<unsigned char*>(encoded.data());
  encode(key, &cursor);
  return {sha256(encoded)};
}

}  // namespace

Digest fingerprint(const EVP_PKEY* key) { return digest_of(key, i2d_PUBKEY); }

Digest fingerprint(const X509* certificate) {
  return digest_of(X509_get_X509_PUBKEY(certificate), i2d_X509_PUBKEY);
}

}  // namespace drover::openssl
