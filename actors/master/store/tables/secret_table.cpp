#include "actors/master/store/tables/secret_table.hpp"

#include <fmt/core.h>

#include <boost/algorithm/hex.hpp>

#include "actors/master/store/shared_store.hpp"
#include "actors/master/store/tables/capacity.hpp"
#include "actors/platform/cipher.hpp"
#include "config/limits.hpp"
#include "config/units.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr auto key_file = "secrets.key";

CipherKey key_in(const fs::path& home) { return sha256(read_file(home / key_file)); }

void check_value(const std::string& value) {
  if (value.find_first_not_of(" \t\r\n") == std::string::npos) {
    throw Error(Error::Kind::invalid, "a secret can't be empty");
  }
  if (value.size() > limits::secret_bytes) {
    throw Error(Error::Kind::too_large,
                fmt::format("a secret may have {} at most", describe_size(limits::secret_bytes)));
  }
  if (value.find('\0') != std::string::npos) {
    throw Error(Error::Kind::invalid, "a secret can't hold a NUL byte; store it in base64");
  }
}

}  // namespace

void make_secrets_key(const fs::path& home) {
  if (!fs::exists(home / key_file)) {
    replace_file_durably(home / key_file, random_hex(32) + "\n", 0600);
  }
}

void put_secret(Sql& sql, const fs::path& home, const std::string& id, const std::string& value) {
  check_value(value);
  make_secrets_key(home);
  sql.run("REPLACE INTO secrets VALUES (?, ?, ?)",
          {id, boost::algorithm::hex(seal(key_in(home), id, value)), wall_clock()});
  capacity::secrets.enforce(sql);
}

void delete_secret(Sql& sql, const std::string& id) {
  if (sql.run("DELETE FROM secrets WHERE name = ?", {id}) == 0) {
    throw Error(Error::Kind::not_found,
                fmt::format("there is no secret \"{}\"; `drover secrets` lists them", id));
  }
}

std::vector<SecretRecord> list_secrets(Sql& sql) {
  return sql.all("SELECT name, set_at FROM secrets ORDER BY name", {}, [](Row& row) {
    const std::string id = row.text();
    const std::size_t start = id.find('/') + 1;
    return SecretRecord{id.substr(start), row.time(), start == 0 ? "" : id.substr(0, start - 1)};
  });
}

void require_secret(Sql& sql, const std::string& id, const std::string& user) {
  if (sql.number("SELECT count(*) FROM secrets WHERE name = ?", {id}) == 0) {
    throw Error(Error::Kind::conflict,
                fmt::format("{} needs the secret {}; `{}` sets it", user, id, command_to_set(id)));
  }
}

void require_secrets(Sql& sql, const Job& job) {
  for (const std::string& name : job.certain_secrets()) {
    require_secret(sql, secret_id(job.team, name), fmt::format("job \"{}\"", job.name));
  }
}

Variables open_secrets(Sql& sql, const fs::path& home, const std::vector<std::string>& names,
                       const std::string& team) {
  Variables secrets;
  for (const std::string& name : names) {
    const std::string id = secret_id(team, name);
    const auto sealed = sql.one("SELECT sealed FROM secrets WHERE name = ?", {id},
                                [](Row& row) { return row.text(); });
    result_of([&] {
      secrets.emplace(name,
                      unseal(key_in(home), id, boost::algorithm::unhex(sealed.value())).value());
    });
  }
  return secrets;
}

}  // namespace drover
