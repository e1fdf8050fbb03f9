#include "actors/node/tls/certificates.hpp"

#include <doctest/doctest.h>

#include "actors/node/tls/openssl.hpp"
#include "actors/node/tls/token.hpp"
#include "tests/node/farm_keys.hpp"

namespace drover {
namespace {

using test::fails_with;
using test::FarmKeys;
using enum Error::Kind;

TEST_CASE_FIXTURE(FarmKeys, "a request and the certificate made from it have one fingerprint") {
  const std::string request = make_certificate_request(make_key(), "a");
  CHECK(fingerprint_of(request) == fingerprint_of(authority.issue_to_agent("b", request)));
  CHECK(fingerprint_of(request) != fingerprint_of(agent_keys.certificate));
}

TEST_CASE_FIXTURE(FarmKeys, "an authority is the same after it is saved and loaded") {
  const Authority loaded = Authority::load(authority.pem());
  CHECK(loaded.pem() == authority.pem());
  CHECK(loaded.certificate() == authority.certificate());
}

TEST_CASE_FIXTURE(FarmKeys, "a damaged or mismatched authority is refused") {
  CHECK(fails_with(invalid, "damaged", [&] { Authority::load(authority.pem().substr(0, 400)); }));
  CHECK(fails_with(invalid, "authority's key",
                   [&] { Authority::load(make_key() + authority.certificate()); }));
}

TEST_CASE_FIXTURE(FarmKeys, "the master's certificate names its hosts and its addresses") {
  const auto certificate = openssl::read_certificate(
      authority.issue_to_master({"ci.example", "10.1.2.3", "::1", "", "a,DNS:b"}).certificate);
  CHECK(X509_check_host(certificate.get(), "ci.example", 0, 0, nullptr) == 1);
  CHECK(X509_check_ip_asc(certificate.get(), "10.1.2.3", 0) == 1);
  CHECK(X509_check_ip_asc(certificate.get(), "::1", 0) == 1);
  CHECK(X509_check_host(certificate.get(), "b", 0, 0, nullptr) == 0);
}

TEST_CASE_FIXTURE(FarmKeys, "the master's certificate is valid by any clock") {
  const auto certificate = openssl::read_certificate(master_keys.certificate);
  constexpr std::time_t year = 365L * 24 * 3600;
  CHECK(ASN1_TIME_cmp_time_t(X509_get0_notBefore(certificate.get()), 1) == -1);
  CHECK(ASN1_TIME_cmp_time_t(X509_get0_notAfter(certificate.get()), 1000 * year) == 1);
}

TEST_CASE_FIXTURE(FarmKeys, "a certificate is renewed near its end, or if the clock went back") {
  const auto renew_after = [&](int days, const std::string& certificate) {
    return authority.renew("linux-1", certificate, wall_clock() + std::chrono::days(days));
  };
  CHECK(!renew_after(0, agent_keys.certificate));
  CHECK(!renew_after(59, agent_keys.certificate));
  for (const int days : {61, 5000, -2}) {
    const std::string renewed = renew_after(days, agent_keys.certificate).value_or("");
    CHECK(fingerprint_of(renewed) == fingerprint_of(agent_keys.certificate));
    CHECK(!renew_after(days, renewed));
  }
}

TEST_CASE_FIXTURE(FarmKeys, "a name has 1 to 64 characters") {
  CHECK_NOTHROW(enrol(std::string(64, 'a')));
  CHECK(fails_with(invalid, "1 to 64", [&] { enrol(std::string(65, 'a')); }));
  CHECK(fails_with(invalid, "1 to 64", [&] { enrol(""); }));
}

TEST_CASE_FIXTURE(FarmKeys, "a request must be readable, small, and signed with its own key") {
  const auto request = openssl::read_request(make_certificate_request(make_key(), "a"));
  REQUIRE(X509_REQ_sign(request.get(), openssl::read_key(make_key()).get(), EVP_sha256()) > 0);
  const auto issue = [&](const std::string& pem) {
    return [this, pem] { authority.issue_to_agent("a", pem); };
  };
  CHECK(fails_with(invalid, "signed with that key", issue(openssl::to_pem(*request))));
  CHECK(fails_with(invalid, "not in PEM form", issue("hello")));
  CHECK(fails_with(too_large, "64 KiB", issue(std::string(mebibyte, 'a'))));
}

TEST_CASE_FIXTURE(FarmKeys, "a token is one unguessable word that pins its authority") {
  const Digest pinned = fingerprint_of(authority.certificate());
  const std::string token = make_token(pinned);
  CHECK(token.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") == std::string::npos);
  CHECK(token != make_token(pinned));
  CHECK(authority_pinned_by(token) == pinned);
}

TEST_CASE("a token that is cut short or has grown pins nothing") {
  const std::string token = make_token(Digest{});
  for (std::size_t size = 0; size < token.size(); ++size) {
    CHECK(!authority_pinned_by(token.substr(0, size)));
  }
  CHECK(!authority_pinned_by(token + "0"));
  CHECK(!authority_pinned_by(token.substr(1)));
}

}  // namespace
}  // namespace drover
