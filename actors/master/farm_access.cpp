// Farm's operations on who may do what: tokens, enrolment, spawns, the audit log and secrets.

#include <fmt/core.h>

#include "actors/master/farm.hpp"
#include "actors/master/farm_calls.hpp"
#include "actors/master/pools/pools.hpp"
#include "actors/master/secrets.hpp"
#include "actors/master/spawn/ssh_client.hpp"
#include "actors/node/tls/certificates.hpp"
#include "actors/node/tls/token.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/hash.hpp"
#include "config/rules.hpp"
#include "config/settings/spawn_order.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;
using namespace farm_calls;

/// How long an audit entry waits for another commit to join.
constexpr Duration audit_delay = 1s;
/// How long an agent must be offline before another may take its name.
constexpr Duration name_protection = 30s;

}  // namespace

std::optional<TokenRecord> Farm::authenticate(const std::string& token) const {
  auto record = context_.database.read(store::FindToken{token});
  if (record && !record->person.empty()) {
    record->name = record->person;
  }
  return record;
}

std::vector<TokenRecord> Farm::tokens() const {
  auto tokens = context_.database.read(store::ListTokens{});
  std::erase_if(tokens, [this](const TokenRecord& token) { return !sight_.sees(token); });
  return tokens;
}

NewToken Farm::create_token(TokenRecord record) const {
  sight_.require_token(record);
  if (record.name.empty()) {
    record.name = record.person.empty() ? fmt::format("{}-{}", name_of(record.role), random_hex(4))
                                        : "session-" + random_hex(8);
  }
  const std::string token = make_token(fingerprint_of(context_.authority.certificate()));
  commit(context_, store::AddToken{record, token});
  return {record, token};
}

void Farm::revoke_token(const std::string& name) const {
  if (!sight_.teams().is_whole_farm() &&
      std::ranges::count(tokens(), name, &TokenRecord::name) == 0) {
    throw no_such_token(name);
  }
  commit(context_, store::RevokeToken{name});
}

void Farm::end_session(const std::string& token) const {
  commit(context_, store::EndSession{token});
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
      holder && !context_.settings.keep_names && sight_.teams().covers(holder->teams) &&
      std::ranges::any_of(Farm(context_).agents(), [&](const AgentView& agent) {
        return agent.name == name && agent.busy == 0 && agent.offline_for >= name_protection;
      });
  change_members(context_,
                 EnrolAgent{{.name = name,
                             .fingerprint = fingerprint,
                             .allowed_labels = allowed_labels,
                             .teams = sight_.teams()},
                            has_gone ? std::optional(holder->fingerprint) : std::nullopt});
  return {certificate, context_.authority.certificate(), context_.cluster.text()};
}

SpawnReport Farm::spawn(const SpawnOrder& given) const {
  const SpawnOrder order = completed(given);
  const auto earlier = context_.database.read(store::FindSpawnedHost{order.name});
  if (earlier && (earlier->host != order.host || earlier->remote_home != order.remote_home)) {
    throw Error(Error::Kind::conflict,
                fmt::format("agent \"{0}\" was spawned on {1}, in {2}; choose another --name, or "
                            "free this one with `drover agents remove {0}`",
                            order.name, earlier->host, earlier->remote_home));
  }
  return call<Result<SpawnReport>>(find<SpawnerActor>(context_, "spawner"), order).value();
}

std::vector<SpawnReport> Farm::spawns() const {
  return call<SpawnList>(find<SpawnerActor>(context_, "spawner"), GetSpawns{}).reports;
}

std::string Farm::ssh_public_key() const { return context_.ssh->public_key(); }

std::vector<AuditEntry> Farm::audit(std::optional<std::uint64_t> before, std::size_t limit) const {
  if (!before && context_.database.hurry()) {
    result_of([&] { commit(context_, store::Nothing{}, read_patience); });
  }
  return context_.database.read(store::ListAudit{before, limit, sight_.teams()});
}

void Farm::record(const AuditEntry& entry) const {
  const auto deferred =
      result_of([&] { context_.database.defer(store::AddAuditEntry{entry}, audit_delay); });
  if (!deferred) {
    report_error("the audit log lacks {} by {}: {}", entry.deed, entry.who,
                 deferred.error().what());
  }
}

Pools Farm::pools() const { return {context_, sight_}; }

Secrets Farm::secrets() const { return {context_, sight_}; }

}  // namespace drover
