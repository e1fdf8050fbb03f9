#include "actors/master/state/token_table.hpp"

#include <fmt/core.h>

#include "actors/platform/hash.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

TokenRecord read_token(Row& row) {
  return {row.text(), from_name<Role>(row.text()).value(), row.time()};
}

}  // namespace

void add_token(Sql& sql, const TokenRecord& record, const std::string& token) {
  if (sql.run("INSERT INTO tokens (name, hash, role, created_at) VALUES (?, ?, ?, ?) "
              "ON CONFLICT (name) DO NOTHING",
              {record.name, Digest{sha256(token)}, name_of(record.role), record.created_at}) == 0) {
    throw Error(
        Error::Kind::conflict,
        fmt::format("there is a token named \"{}\" already; revoke it, or choose another name",
                    record.name));
  }
}

bool delete_token(Sql& sql, const std::string& name) {
  return sql.run("DELETE FROM tokens WHERE name = ?", {name}) > 0;
}

std::optional<TokenRecord> find_token(Sql& sql, const std::string& token) {
  return sql.one("SELECT name, role, created_at FROM tokens WHERE hash = ?",
                 {Digest{sha256(token)}}, read_token);
}

std::vector<TokenRecord> list_tokens(Sql& sql) {
  return sql.all("SELECT name, role, created_at FROM tokens ORDER BY name", {}, read_token);
}

}  // namespace drover
