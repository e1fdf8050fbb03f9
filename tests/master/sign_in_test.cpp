// ID tokens that no honest provider would send, and the settings for groups.
#include <cjose/cjose.h>
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "actors/master/sign_in/id_token.hpp"
#include "config/settings/sign_in_settings.hpp"
#include "messages/result.hpp"

namespace drover::test {
namespace {

using doctest::Contains;
using nlohmann::json;

class Key {
 public:
  explicit Key(cjose_jwk_t* key) : key_(key, cjose_jwk_release) {}

  json published(bool with_secret = false) const {
    const std::unique_ptr<char, cjose_dealloc_fn_t> text(
        cjose_jwk_to_json(key_.get(), with_secret, nullptr), cjose_get_dealloc());
    return json::parse(text.get());
  }

  std::string sign(const json& claims, const char* algorithm) const {
    const std::unique_ptr<cjose_header_t, decltype(&cjose_header_release)> header(
        cjose_header_new(nullptr), cjose_header_release);
    cjose_header_set(header.get(), "alg", algorithm, nullptr);
    const std::string text = claims.dump();
    const std::vector<std::uint8_t> bytes(text.begin(), text.end());
    const std::unique_ptr<cjose_jws_t, decltype(&cjose_jws_release)> token(
        cjose_jws_sign(key_.get(), header.get(), bytes.data(), bytes.size(), nullptr),
        cjose_jws_release);
    const char* compact = nullptr;
    REQUIRE(cjose_jws_export(token.get(), &compact, nullptr));
    return compact;
  }

 private:
  std::unique_ptr<cjose_jwk_t, decltype(&cjose_jwk_release)> key_;
};

TEST_CASE("an ID token counts only if the provider has signed it for this sign-in") {
  const Key curve(cjose_jwk_create_EC_random(CJOSE_JWK_EC_P_256, nullptr));
  const Key rsa(cjose_jwk_create_RSA_random(2048, nullptr, 0, nullptr));
  const Key shared(cjose_jwk_create_oct_random(256, nullptr));
  const json keys{{"keys", {curve.published(), shared.published(true), rsa.published()}}};
  const auto check = [&](const std::string& token) {
    return claims_of(token, keys, {"issuer", "client", "nonce", Timestamp(std::chrono::hours(1))});
  };
  const json good{
      {"iss", "issuer"}, {"aud", "client"}, {"nonce", "nonce"}, {"exp", 3600}, {"sub", "a"}};
  const auto with = [&](const char* key, const json& value) {
    json claims = good;
    claims[key] = value;
    return curve.sign(claims, "ES256");
  };
  CHECK(check(curve.sign(good, "ES256")) == good);
  CHECK(check(rsa.sign(good, "RS256")) == good);
  CHECK(check(rsa.sign(good, "PS256")) == good);
  CHECK(check(with("aud", {"other", "client"})).at("sub") == "a");

  CHECK_THROWS_WITH(check(with("iss", "other")), Contains("another issuer"));
  CHECK_THROWS_WITH(check(with("aud", "other")), Contains("another client"));
  CHECK_THROWS_WITH(check(with("azp", "other")), Contains("another client"));
  CHECK_THROWS_WITH(check(with("nonce", nullptr)), Contains("another sign-in"));
  CHECK_THROWS_WITH(check(with("exp", 3500)), Contains("expired"));
  CHECK_THROWS_WITH(check(with("exp", "never")), Contains("expired"));
  CHECK_THROWS_WITH(check(with("sub", nullptr)), Contains("nobody"));
  const Key stranger(cjose_jwk_create_EC_random(CJOSE_JWK_EC_P_256, nullptr));
  CHECK_THROWS_WITH(check(stranger.sign(good, "ES256")), Contains("any of its keys"));
  CHECK_THROWS_WITH(check(shared.sign(good, "HS256")), Contains("RSA or ECDSA"));
  CHECK_THROWS_AS(check(base64url(R"({"alg":"none"})") + "." + base64url(good.dump()) + "."),
                  Error);
  CHECK_THROWS_AS(check(""), Error);
}

TEST_CASE("each group's role holds only for its own team") {
  const auto groups =
      GroupRights::parse("*=viewer:docs, a=b=admin:web ,dev ops=user,dev ops=admin:x");
  CHECK(GroupRights::parse(groups.text()).text() == groups.text());
  const std::set<Right> rights = groups.of({"a=b", "unknown"});
  CHECK(teams_in(rights, Role::admin) == Teams{{"web"}});
  CHECK(teams_in(rights, Role::viewer) == Teams{{"docs", "web"}});
  CHECK(teams_in(groups.of({"dev ops"}), Role::user) == Teams());
  CHECK_FALSE(teams_in(groups.of({}), Role::user));
  for (const char* wrong : {"admin", "a=boss", "a=agent", "a=user:", "=user", "a=user:x/y"}) {
    CHECK_THROWS_AS(GroupRights::parse(wrong), Error);
  }
}

TEST_CASE("a provider is reached in the clear only on loopback") {
  CHECK_NOTHROW(check_provider_url("https://id.example.org/realms/a"));
  CHECK_NOTHROW(check_provider_url("http://localhost:8080"));
  for (const char* wrong :
       {"http://id.example.org", "http://localhost.example.org", "http://localhost@a", ""}) {
    CHECK_THROWS_AS(check_provider_url(wrong), Error);
  }
}

}  // namespace
}  // namespace drover::test
