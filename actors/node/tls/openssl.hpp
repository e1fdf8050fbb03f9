// Ownership of OpenSSL's objects, and reading them from PEM. Failures are thrown as Error.
#pragma once

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <memory>
#include <string>

#include "messages/ids.hpp"

namespace drover::openssl {

struct Free {
  void operator()(ASN1_STRING* text) const { ASN1_STRING_free(text); }
  void operator()(BIGNUM* number) const { BN_free(number); }
  void operator()(BIO* stream) const { BIO_free(stream); }
  void operator()(EVP_PKEY* key) const { EVP_PKEY_free(key); }
  void operator()(GENERAL_NAMES* names) const { GENERAL_NAMES_free(names); }
  void operator()(X509* certificate) const { X509_free(certificate); }
  void operator()(X509_EXTENSION* extension) const { X509_EXTENSION_free(extension); }
  void operator()(X509_REQ* request) const { X509_REQ_free(request); }
};

template <class T>
using Owned = std::unique_ptr<T, Free>;

/// The reason for this thread's latest failure. Clears the thread's queue of errors.
std::string take_error();
/// Throws "cannot `action`: reason" unless it `succeeded`.
void require(bool succeeded, const std::string& action);

// Each takes the first block of its kind.
Owned<EVP_PKEY> read_key(const std::string& pem);
Owned<X509> read_certificate(const std::string& pem);
Owned<X509_REQ> read_request(const std::string& pem);

std::string to_pem(const EVP_PKEY& key);
std::string to_pem(const X509& certificate);
std::string to_pem(const X509_REQ& request);

/// The SHA-256 of the public key, in the form that certificates carry it.
Digest fingerprint(const EVP_PKEY* key);
/// The same of a certificate's key, from its bytes: to encode a key costs more than a handshake.
Digest fingerprint(const X509* certificate);

}  // namespace drover::openssl
