// Farm's operations on who may do what: tokens, enrolment, the audit log and secrets.

#include <fmt/core.h>

#include "actors/master/farm.hpp"
#include "actors/master/farm_calls.hpp"
#include "actors/master/secrets.hpp"
#include "actors/node/certificates.hpp"
#include "actors/node/token.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/hash.hpp"
#include "config/rules.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;
using namespace farm_calls;

/// How long an audit entry waits for a commit to ride with.
constexpr Duration audit_delay = 1s;
/// How long an agent must be offline before another may take its name.
constexpr Duration name_protection = 30s;

}  // namespace

std::optional<TokenRecord> Farm::authenticate(const std::string& token) const {
  return context_.database.read(store::FindToken{token});
}

std::vector<TokenRecord> Farm::tokens() const {
  return context_.database.read(store::ListTokens{});
}

NewToken Farm::create_token(TokenRecord record) const {
  if (record.name.empty()) {
    record.name = fmt::format("{}-{}", name_of(record.role), random_hex(4));
  }
  const std::string token = make_token(fingerprint_of(context_.authority.certificate()));
  commit(context_, store::AddToken{record, token});
  return {record, token};
}

void Farm::revoke_token(const std::string& name) const {
  commit(context_, store::RevokeToken{name});
}

Enrolment Farm::enrol(const std::string& name, const std::string& request,
                      const std::vector<std::string>& allowed_labels) const {
  check_name("agent", name);
  if (name == context_.node.name) {
    throw Error(Error::Kind::invalid, "an agent cannot be named \"master\"; choose another --name");
  }
  const std::string certificate = context_.authority.issue_to_agent(name, request);
  const Digest fingerprint = fingerprint_of(certificate);

  // A machine that was reinstalled may have its name back, once its former self is plainly gone.
  const auto holder = context_.database.read(store::FindAgent{name});
  const bool has_gone =
      holder && std::ranges::any_of(agents(), [&](const AgentView& agent) {
        return agent.name == name && agent.busy == 0 && agent.offline_for >= name_protection;
      });
  change_members(
      context_,
      EnrolAgent{{.name = name, .fingerprint = fingerprint, .allowed_labels = allowed_labels},
                 has_gone ? std::optional(holder->fingerprint) : std::nullopt});
  return {certificate, context_.authority.certificate(), context_.cluster.text()};
}

std::vector<AuditEntry> Farm::audit(std::optional<std::uint64_t> before, std::size_t limit) const {
  if (!before && context_.database.hurry()) {
    attempt([&] { commit(context_, store::Nothing{}, read_patience); });
  }
  return context_.database.read(store::ListAudit{before, limit});
}

void Farm::record(const AuditEntry& entry) const {
  const auto deferred =
      attempt([&] { context_.database.defer(store::AddAuditEntry{entry}, audit_delay); });
  if (!deferred) {
    report_error("the audit log lacks {} by {}: {}", entry.deed, entry.who,
                 deferred.error().what());
  }
}

Secrets Farm::secrets() const { return Secrets(context_); }

std::vector<SecretRecord> Secrets::list() const {
  return context_.database.read(store::ListSecrets{});
}

void Secrets::set(const std::string& name, const std::string& value) const {
  commit(context_, store::PutSecret{context_.settings.home, name, value});
}

void Secrets::remove(const std::string& name) const { commit(context_, store::RemoveSecret{name}); }

}  // namespace drover
