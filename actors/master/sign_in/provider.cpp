#include "actors/master/sign_in/provider.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include "actors/master/sign_in/id_token.hpp"
#include "actors/platform/hash.hpp"
#include "config/limits.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

using nlohmann::json;

constexpr std::chrono::minutes discovery_life{10};

std::string form_of(const Variables& fields) {
  std::string form;
  for (const auto& [name, value] : fields) {
    form += (form.empty() ? "" : "&") + name + "=" + percent_encode(value);
  }
  return form;
}

std::string hash_of(const std::string& text) {
  const Sha256::Sum sum = sha256(text);
  return base64url(std::string(sum.begin(), sum.end()));
}

std::string nonce_of(const std::string& ticket) { return hash_of("nonce " + ticket); }

/// Empty if there is none.
std::string text_in(const json& object, const std::string& key) {
  const json value = object.value(key, json());
  return value.is_string() ? value.get<std::string>() : "";
}

}  // namespace

Provider::Provider(SignInSettings settings, std::string return_url)
    : settings_(std::move(settings)), return_url_(std::move(return_url)) {
  if (!settings_.secret_file.empty()) {
    credentials_ = percent_encode(settings_.client) + ":" +
                   percent_encode(boost::trim_copy(read_file(settings_.secret_file)));
  }
}

Provider::Beginning Provider::begin(bool is_for_terminal) {
  const std::string ticket = random_hex(32);
  const std::string state = (is_for_terminal ? "terminal." : "") + hash_of("state " + ticket);
  const std::string url = endpoints().authorization;
  return {url + (url.find('?') == std::string::npos ? "?" : "&") +
              form_of({{"response_type", "code"},
                       {"client_id", settings_.client},
                       {"redirect_uri", return_url_},
                       {"scope", settings_.scopes},
                       {"state", state},
                       {"nonce", nonce_of(ticket)},
                       {"code_challenge", hash_of(ticket)},
                       {"code_challenge_method", "S256"}}),
          state, ticket};
}

TokenRecord Provider::finish(const std::string& ticket, const std::string& code) {
  const Endpoints where = endpoints();
  Variables fields{{"grant_type", "authorization_code"},
                   {"code", code},
                   {"code_verifier", ticket},
                   {"redirect_uri", return_url_}};
  if (credentials_.empty()) {
    fields["client_id"] = settings_.client;
  }
  const json tokens =
      ask({where.token, credentials_, form_of(fields), "application/x-www-form-urlencoded"});
  json claims = claims_of(text_in(tokens, "id_token"), ask({where.keys}),
                          {settings_.issuer, settings_.client, nonce_of(ticket), wall_clock()});
  if (!where.user_info.empty() &&
      !(claims.contains(settings_.name_claim) && claims.contains(settings_.groups_claim))) {
    const json more = ask({where.user_info, text_in(tokens, "access_token")});
    if (text_in(more, "sub") == text_in(claims, "sub")) {
      claims.update(more);
    }
  }
  return session_for(claims);
}

std::string Provider::trouble() {
  const std::unique_lock turn(probing_, std::try_to_lock);  // One that hangs holds only one thread.
  const auto found = result_of([&] { return turn ? discover() : Endpoints(); });
  const std::lock_guard lock(mutex_);
  if (turn) {
    trouble_ = found ? "" : found.error().what();
  }
  return trouble_;
}

Provider::Endpoints Provider::endpoints() {
  std::unique_lock lock(mutex_);
  if (std::chrono::steady_clock::now() >= endpoints_.stale_at) {
    lock.unlock();
    Endpoints fresh = discover();
    lock.lock();
    endpoints_ = std::move(fresh);
  }
  return endpoints_;
}

Provider::Endpoints Provider::discover() const {
  const json found = ask({boost::trim_right_copy_if(issuer(), boost::is_any_of("/")) +
                          "/.well-known/openid-configuration"});
  if (text_in(found, "issuer") != issuer()) {
    throw Error(Error::Kind::conflict,
                fmt::format("the provider calls itself {}; give exactly that as --oidc-issuer",
                            wording::quote(text_in(found, "issuer"))));
  }
  const auto url = [&](const char* key) {
    check_provider_url(text_in(found, key));
    return text_in(found, key);
  };
  return {url("authorization_endpoint"), url("token_endpoint"), url("jwks_uri"),
          found.contains("userinfo_endpoint") ? url("userinfo_endpoint") : "",
          std::chrono::steady_clock::now() + discovery_life};
}

json Provider::ask(const Curl::Call& call) const {
  // It isn't the master that is away, so clients must not wait as they would for that.
  const auto fault = [&](const std::string& why) {
    return Error(Error::Kind::conflict, fmt::format("the provider {} {}", issuer(), why));
  };
  const auto reply = result_of([&] { return Curl().call(call, never_); });
  if (!reply) {
    throw fault(fmt::format("doesn't answer: {}", reply.error().what()));
  }
  json answer = json::parse(reply.value().body, nullptr, false);
  const std::string error = answer.is_object() ? text_in(answer, "error") : "";
  if (error == "invalid_grant") {
    throw Error(Error::Kind::unauthorised,
                "the code is mistyped, used, expired or from another sign-in; sign in again");
  }
  if (error == "invalid_client") {
    throw fault("refuses the master; check --oidc-client and --oidc-secret-file");
  }
  if (reply.value().status != 200 || !answer.is_object()) {
    throw fault(fmt::format("answered {} for {}, {}", reply.value().status, call.url,
                            error.empty() ? "and not with what was asked" : wording::quote(error)));
  }
  return answer;
}

TokenRecord Provider::session_for(const json& claims) const {
  const std::string name = text_in(claims, settings_.name_claim);
  const std::string person = wording::escape(
      wording::cut_text(name.empty() ? text_in(claims, "sub") : name, limits::title_bytes));
  std::set<std::string> groups;
  for (const json& group : claims.value(settings_.groups_claim, json::array())) {
    if (group.is_string()) {
      groups.insert(group.get<std::string>());
    }
  }
  const std::set<Right> rights = settings_.groups.of(groups);
  if (rights.empty() || person.empty()) {
    throw Error(Error::Kind::forbidden,
                fmt::format("{} is in no group that has a role here, of the {} that the provider "
                            "named; an admin gives roles with --oidc-groups",
                            person, groups.size()));
  }
  const Timestamp now = wall_clock();
  return {.role = rights.begin()->role,  // The highest comes first.
          .created_at = now,
          .expires_at = now + settings_.session,
          .rights = rights,
          .person = person};
}

}  // namespace drover
