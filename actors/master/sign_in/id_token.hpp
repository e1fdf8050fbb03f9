// OpenID Connect's ID tokens. cjose checks their signatures.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "messages/ids.hpp"

namespace drover {

struct ExpectedClaims {
  std::string issuer;
  std::string client;
  std::string nonce;
  Timestamp now;
};

/// `keys` is the provider's JWK set. Throws an Error that says why unless one of them has signed
/// the token, and the token is for this very sign-in.
nlohmann::json claims_of(const std::string& id_token, const nlohmann::json& keys,
                         const ExpectedClaims& expected);

/// Without padding, as URLs and tokens have it.
std::string base64url(std::string_view bytes);

}  // namespace drover
