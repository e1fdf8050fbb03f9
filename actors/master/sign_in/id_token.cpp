#include "actors/master/sign_in/id_token.hpp"

#include <cjose/cjose.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "messages/result.hpp"

namespace drover {
namespace {

using nlohmann::json;

constexpr std::chrono::seconds clock_leeway{60};

void require(bool condition, const std::string& fault) {
  if (!condition) {
    throw Error(Error::Kind::unauthorised, "the provider's ID token " + fault);
  }
}

/// With any other algorithm, a public key or none at all would do for a signature.
bool is_asymmetric(const char* algorithm) {
  const std::string_view name = algorithm == nullptr ? "" : algorithm;
  return name.starts_with("RS") || name.starts_with("PS") || name.starts_with("ES");
}

bool is_signed_with(cjose_jws_t* token, const json& key) {
  const std::string text = key.dump();
  const std::unique_ptr<cjose_jwk_t, decltype(&cjose_jwk_release)> imported(
      cjose_jwk_import(text.data(), text.size(), nullptr), cjose_jwk_release);
  return imported && key.value("use", "sig") == "sig" &&
         cjose_jws_verify(token, imported.get(), nullptr);
}

json signed_payload(const std::string& text, const json& keys) {
  const std::unique_ptr<cjose_jws_t, decltype(&cjose_jws_release)> token(
      cjose_jws_import(text.data(), text.size(), nullptr), cjose_jws_release);
  require(token != nullptr, "can't be read");
  require(is_asymmetric(cjose_header_get(cjose_jws_get_protected(token.get()), "alg", nullptr)),
          "isn't signed with RSA or ECDSA");
  const json all = keys.value("keys", json::array());
  require(std::any_of(all.begin(), all.end(),
                      [&](const json& key) { return is_signed_with(token.get(), key); }),
          "isn't signed with any of its keys");
  std::uint8_t* bytes = nullptr;
  std::size_t size = 0;
  require(cjose_jws_get_plaintext(token.get(), &bytes, &size, nullptr), "can't be read");
  json claims = json::parse(bytes, bytes + size, nullptr, false);
  require(claims.is_object(), "can't be read");
  return claims;
}

}  // namespace

json claims_of(const std::string& id_token, const json& keys, const ExpectedClaims& expected) {
  json claims = signed_payload(id_token, keys);
  const auto claim = [&](const char* name) { return claims.value(name, json()); };
  const json audience = claim("aud");  // One text iterates as a list of itself.
  require(claim("iss") == expected.issuer, "is from another issuer");
  require(std::count(audience.begin(), audience.end(), json(expected.client)) > 0 &&
              (claim("azp").is_null() || claim("azp") == expected.client),
          "is for another client");
  require(claim("nonce") == expected.nonce, "is for another sign-in");
  require(
      claim("exp").is_number() &&
          claim("exp") > (expected.now - clock_leeway).time_since_epoch() / std::chrono::seconds(1),
      "has expired; check the clocks of the master and the provider");
  require(claim("sub").is_string(), "names nobody");
  return claims;
}

std::string base64url(std::string_view bytes) {
  const std::vector<std::uint8_t> input(bytes.begin(), bytes.end());
  char* letters = nullptr;
  std::size_t size = 0;
  if (!cjose_base64url_encode(input.data(), input.size(), &letters, &size, nullptr)) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<char, cjose_dealloc_fn_t> owned(letters, cjose_get_dealloc());
  return {letters, size};
}

}  // namespace drover
