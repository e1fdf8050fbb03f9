#include "actors/master/store/tables/token_table.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "actors/master/store/tables/capacity.hpp"
#include "actors/master/store/tables/columns.hpp"
#include "actors/platform/hash.hpp"
#include "config/rules.hpp"
#include "messages/build_json.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

const std::string select_tokens =
    "SELECT name, role, created_at, expires_at, jobs, names, labels, rights, person FROM tokens ";

TokenRecord read_token(Row& row) {
  const auto list = [&row] { return read_json<std::vector<std::string>>(row); };
  TokenRecord token{row.text(), from_name<Role>(row.text()).value(),
                    row.time(), optional_time(row),
                    list(),     list(),
                    list()};
  for (const std::string& right : list()) {
    token.rights.insert(Right::from_text(right).value());
  }
  token.person = row.text();
  return token;
}

void drop_old_sessions(Sql& sql, const std::string& person) {
  sql.run(
      "DELETE FROM tokens WHERE person <> '' AND (expires_at <= ? OR name IN (SELECT name FROM "
      "tokens WHERE person = ? ORDER BY created_at DESC LIMIT -1 OFFSET ?))",
      {wall_clock(), person, capacity::sessions_of_a_person - 1});
}

void require(bool condition, const std::string& rule) {
  if (!condition) {
    throw Error(Error::Kind::invalid, rule);
  }
}

}  // namespace

void check_token(const TokenRecord& record) {
  check_name("token", record.name);
  require(!record.expires_at || *record.expires_at > record.created_at,
          "a token's life must be longer than zero");
  require(record.jobs.empty() || record.role == Role::user,
          "only a token with the role user can be limited to jobs");
  require((record.names.empty() && record.labels.empty()) || record.role == Role::agent,
          "only a token with the role agent can be limited to names and labels");
  require(record.labels.empty() || !record.names.empty(),
          "an agent's name is a label too, so a token that limits labels must limit names as well; "
          "add --names, as in --names 'linux-*'");
  for (const std::string& job : record.jobs) {
    check_name("job", job);
  }
  for (const std::string& pattern : record.names) {
    std::string example = pattern;
    std::ranges::replace(example, '*', 'x');
    check_name("agent", example);
  }
  std::ranges::for_each(record.labels, check_label);
}

void add_token(Sql& sql, const TokenRecord& record, const std::string& token) {
  if (!record.person.empty()) {
    drop_old_sessions(sql, record.person);
  }
  std::vector<std::string> rights;
  std::ranges::transform(record.rights, std::back_inserter(rights), &Right::text);
  if (sql.run("INSERT INTO tokens (name, hash, role, created_at, expires_at, jobs, names, labels, "
              "rights, person) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT (name) DO NOTHING",
              {record.name, Digest{sha256(token)}, name_of(record.role), record.created_at,
               record.expires_at, to_text(record.jobs), to_text(record.names),
               to_text(record.labels), to_text(rights), record.person}) == 0) {
    throw Error(
        Error::Kind::conflict,
        fmt::format("there is a token named \"{}\" already; revoke it, or choose another name",
                    record.name));
  }
  if (!record.person.empty()) {
    capacity::sessions.enforce(sql);
  } else if (capacity::tokens.is_exceeded(sql)) {
    sql.run("DELETE FROM tokens WHERE expires_at <= ?", {wall_clock()});
    capacity::tokens.enforce(sql);
  }
}

bool delete_token(Sql& sql, const std::string& name) {
  return sql.run("DELETE FROM tokens WHERE name = ?", {name}) > 0;
}

void end_session(Sql& sql, const std::string& token) {
  sql.run("DELETE FROM tokens WHERE hash = ? AND person <> ''", {Digest{sha256(token)}});
}

std::optional<TokenRecord> find_token(Sql& sql, const std::string& token) {
  return sql.one(select_tokens + "WHERE hash = ? AND (expires_at IS NULL OR expires_at > ?)",
                 {Digest{sha256(token)}, wall_clock()}, read_token);
}

std::vector<TokenRecord> list_tokens(Sql& sql) {
  return sql.all(select_tokens + "ORDER BY name", {}, read_token);
}

}  // namespace drover
