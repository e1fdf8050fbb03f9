#include "actors/node/tls/certificates.hpp"

#include <openssl/err.h>

#include <array>
#include <set>

#include "actors/node/tls/openssl.hpp"
#include "actors/platform/hash.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using openssl::Owned;
using openssl::require;

constexpr std::size_t name_limit = 64;  // X.509's own, for a common name.
constexpr int serial_bits = 127;
constexpr std::chrono::days agent_term{90};
constexpr std::chrono::days renewal_margin{30};
// The end is RFC 5280's way to say "never".
constexpr auto valid_from = "19700101000000Z";
constexpr auto valid_until = "99991231235959Z";

Owned<EVP_PKEY> generate_key() {
  Owned<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  require(key != nullptr, "make a key");
  return key;
}

bool is_p256(const EVP_PKEY* key) {
  std::array<char, 64> group{};
  return key != nullptr && EVP_PKEY_get_group_name(key, group.data(), group.size(), nullptr) == 1 &&
         std::string_view(group.data()) == SN_X9_62_prime256v1;
}

std::time_t to_time(Timestamp moment) { return std::chrono::system_clock::to_time_t(moment); }

void set_common_name(X509_NAME* subject, const std::string& name) {
  if (name.empty() || name.size() > name_limit) {
    throw Error(Error::Kind::invalid, "a name in a certificate must have 1 to 64 characters");
  }
  require(X509_NAME_add_entry_by_NID(subject, NID_commonName, MBSTRING_UTF8,
                                     reinterpret_cast<const unsigned char*>(name.data()),
                                     static_cast<int>(name.size()), -1, 0) == 1,
          "put the name in a certificate");
}

/// A certificate in the making.
class Draft {
 public:
  /// With no `issuer`, it is its own.
  Draft(const std::string& name, EVP_PKEY* key, X509* issuer)
      : issuer_(issuer == nullptr ? draft_.get() : issuer) {
    X509* draft = draft_.get();
    const Owned<BIGNUM> serial(BN_new());
    require(draft != nullptr && serial, "make a certificate");
    set_common_name(X509_get_subject_name(draft), name);
    require(X509_set_version(draft, X509_VERSION_3) == 1 &&
                BN_rand(serial.get(), serial_bits, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
                BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(draft)) != nullptr &&
                ASN1_TIME_set_string_X509(X509_getm_notBefore(draft), valid_from) == 1 &&
                ASN1_TIME_set_string_X509(X509_getm_notAfter(draft), valid_until) == 1 &&
                X509_set_issuer_name(draft, X509_get_subject_name(issuer_)) == 1 &&
                X509_set_pubkey(draft, key) == 1,
            "make a certificate");
    extend(NID_subject_key_identifier, "hash");
  }

  void serve_as_authority() {
    extend(NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
    extend(NID_key_usage, "critical,keyCertSign");
  }

  void serve_only_for(const char* usage) {
    extend(NID_basic_constraints, "critical,CA:FALSE");
    extend(NID_key_usage, "critical,digitalSignature");
    extend(NID_ext_key_usage, usage);
    extend(NID_authority_key_identifier, "keyid");
  }

  void serve_an_agent(Timestamp now) {
    serve_only_for("clientAuth");
    require(ASN1_TIME_set(X509_getm_notAfter(draft_.get()), to_time(now + agent_term)) != nullptr,
            "date a certificate");
  }

  void name_hosts(const std::set<std::string>& hosts) {
    const Owned<GENERAL_NAMES> names(GENERAL_NAMES_new());
    for (const std::string& host : hosts) {
      const int type = Owned<ASN1_STRING>(a2i_IPADDRESS(host.c_str())) ? GEN_IPADD : GEN_DNS;
      GENERAL_NAME* name = a2i_GENERAL_NAME(nullptr, nullptr, nullptr, type, host.c_str(), 0);
      require(name != nullptr && sk_GENERAL_NAME_push(names.get(), name) > 0,
              "put " + host + " in a certificate");
    }
    require(hosts.empty() || X509_add1_ext_i2d(draft_.get(), NID_subject_alt_name, names.get(), 0,
                                               X509V3_ADD_DEFAULT) == 1,
            "put host names in a certificate");
  }

  std::string sign(EVP_PKEY* key) {
    require(X509_sign(draft_.get(), key, EVP_sha256()) > 0, "sign a certificate");
    return openssl::to_pem(*draft_);
  }

 private:
  void extend(int kind, const char* value) {
    X509V3_CTX context{};
    X509V3_set_ctx(&context, issuer_, draft_.get(), nullptr, nullptr, 0);
    const Owned<X509_EXTENSION> extension(X509V3_EXT_conf_nid(nullptr, &context, kind, value));
    require(extension && X509_add_ext(draft_.get(), extension.get(), -1) == 1,
            "extend a certificate");
  }

  Owned<X509> draft_{X509_new()};
  X509* issuer_;
};

}  // namespace

std::string make_key() { return openssl::to_pem(*generate_key()); }

std::string make_certificate_request(const std::string& key, const std::string& name) {
  const auto own_key = openssl::read_key(key);
  const Owned<X509_REQ> request(X509_REQ_new());
  require(request != nullptr, "make a certificate request");
  set_common_name(X509_REQ_get_subject_name(request.get()), name);
  require(X509_REQ_set_pubkey(request.get(), own_key.get()) == 1 &&
              X509_REQ_sign(request.get(), own_key.get(), EVP_sha256()) > 0,
          "make a certificate request");
  return openssl::to_pem(*request);
}

Digest fingerprint_of(const std::string& pem) {
  return pem.find("CERTIFICATE REQUEST-----") == std::string::npos
             ? openssl::fingerprint(X509_get0_pubkey(openssl::read_certificate(pem).get()))
             : openssl::fingerprint(X509_REQ_get0_pubkey(openssl::read_request(pem).get()));
}

Authority Authority::create() {
  const auto key = generate_key();
  // The suffix keeps two farms apart in one trust store.
  Draft draft("drover authority " + random_hex(8), key.get(), nullptr);
  draft.serve_as_authority();
  Authority authority;
  authority.key_ = openssl::to_pem(*key);
  authority.certificate_ = draft.sign(key.get());
  return authority;
}

Authority Authority::load(const std::string& pem) {
  const auto key = openssl::read_key(pem);
  const auto certificate = openssl::read_certificate(pem);
  require(X509_check_private_key(certificate.get(), key.get()) == 1,
          "use the authority's key with its certificate");
  Authority authority;
  authority.key_ = openssl::to_pem(*key);
  authority.certificate_ = openssl::to_pem(*certificate);
  return authority;
}

Credentials Authority::issue_to_master(const std::vector<std::string>& hosts) const {
  const auto key = generate_key();
  const auto issuer = openssl::read_certificate(certificate_);
  std::set<std::string> distinct(hosts.begin(), hosts.end());
  distinct.erase("");
  Draft draft("master", key.get(), issuer.get());
  draft.serve_only_for("serverAuth");
  draft.name_hosts(distinct);
  return {.key = openssl::to_pem(*key),
          .certificate = draft.sign(openssl::read_key(key_).get()),
          .authority = certificate_};
}

std::string Authority::issue_to_agent(const std::string& name, const std::string& request,
                                      Timestamp now) const {
  const auto parsed = openssl::read_request(request);
  EVP_PKEY* key = X509_REQ_get0_pubkey(parsed.get());
  // The signature keeps an agent from claiming another's key, and with it that one's node id.
  if (!is_p256(key) || X509_REQ_verify(parsed.get(), key) != 1) {
    ERR_clear_error();
    throw Error(Error::Kind::invalid,
                "a certificate request must hold a P-256 key, and be signed with that key");
  }
  const auto issuer = openssl::read_certificate(certificate_);
  Draft draft(name, key, issuer.get());
  draft.serve_an_agent(now);
  return draft.sign(openssl::read_key(key_).get());
}

std::optional<std::string> Authority::renew(const std::string& name, const std::string& certificate,
                                            Timestamp now) const {
  const auto old = openssl::read_certificate(certificate);
  const auto outlasts = [&](std::chrono::days time) {
    return ASN1_TIME_cmp_time_t(X509_get0_notAfter(old.get()), to_time(now + time)) > 0;
  };
  if (outlasts(renewal_margin) && !outlasts(agent_term)) {
    return std::nullopt;
  }
  const auto issuer = openssl::read_certificate(certificate_);
  Draft draft(name, X509_get0_pubkey(old.get()), issuer.get());
  draft.serve_an_agent(now);
  return draft.sign(openssl::read_key(key_).get());
}

}  // namespace drover
