// The master's certificate authority, and the keys and certificates that nodes prove themselves
// with. All text is PEM. Failures are thrown as Error.
//
// Nothing may depend on two clocks agreeing. So every certificate begins in 1970, and the
// authority's and the master's never end. An agent's ends after 90 days, but only renew() reads
// that date: what lets an agent in is that the master lists its key.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/ids.hpp"

namespace drover {

/// What one side of a TLS connection needs.
struct Credentials {
  std::string key;
  std::string certificate;
  std::string authority;
};

std::string make_key();
std::string make_certificate_request(const std::string& key, const std::string& name);

/// The SHA-256 of the public key in a certificate or in a certificate request.
Digest fingerprint_of(const std::string& pem);

class Authority {
 public:
  static Authority create();
  /// Takes what pem() gave.
  static Authority load(const std::string& pem);
  /// The key and the certificate together.
  std::string pem() const { return key_ + certificate_; }
  const std::string& certificate() const { return certificate_; }

  /// A fresh key, and a certificate that serves only as the master's, under these host names too.
  Credentials issue_to_master(const std::vector<std::string>& hosts) const;
  /// A certificate that serves only as this agent's. Of the request, only the key counts.
  std::string issue_to_agent(const std::string& name, const std::string& request,
                             Timestamp now = wall_clock()) const;
  /// Another for the same key, if this one has under 30 days left, or more than a new one would.
  std::optional<std::string> renew(const std::string& name, const std::string& certificate,
                                   Timestamp now = wall_clock()) const;

 private:
  std::string key_;
  std::string certificate_;
};

}  // namespace drover
