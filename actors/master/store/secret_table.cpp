#include "actors/master/store/secret_table.hpp"

#include <fmt/core.h>

#include <boost/algorithm/hex.hpp>

#include "actors/master/store/capacity.hpp"
#include "actors/platform/cipher.hpp"
#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/units.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr auto key_file = "secrets.key";

CipherKey key_in(const fs::path& home) { return sha256(read_file(home / key_file)); }

void check_secret(const std::string& name, const std::string& value) {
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
  check_variables("secret", {{name, ""}});
}

}  // namespace

void put_secret(Sql& sql, const fs::path& home, const std::string& name, const std::string& value) {
  check_secret(name, value);
  if (!fs::exists(home / key_file)) {
    replace_file_durably(home / key_file, random_hex(32) + "\n", 0600);
  }
  sql.run("REPLACE INTO secrets VALUES (?, ?, ?)",
          {name, boost::algorithm::hex(seal(key_in(home), name, value)), wall_clock()});
  capacity::secrets.enforce(sql);
}

void delete_secret(Sql& sql, const std::string& name) {
  if (sql.run("DELETE FROM secrets WHERE name = ?", {name}) == 0) {
    throw Error(Error::Kind::not_found,
                fmt::format("there is no secret \"{}\"; `drover secrets` lists them", name));
  }
}

std::vector<SecretRecord> list_secrets(Sql& sql) {
  return sql.all("SELECT name, set_at FROM secrets ORDER BY name", {}, [](Row& row) {
    return SecretRecord{row.text(), row.time()};
  });
}

void require_secret(Sql& sql, const std::string& name, const std::string& user) {
  if (sql.number("SELECT count(*) FROM secrets WHERE name = ?", {name}) == 0) {
    throw Error(
        Error::Kind::conflict,
        fmt::format("{0} needs the secret {1}; `drover secrets set {1}` sets it", user, name));
  }
}

void require_secrets(Sql& sql, const Job& job) {
  for (const std::string& name : job.certain_secrets()) {
    require_secret(sql, name, fmt::format("job \"{}\"", job.name));
  }
}

Variables open_secrets(Sql& sql, const fs::path& home, const std::vector<std::string>& names) {
  Variables secrets;
  for (const std::string& name : names) {
    const auto sealed = sql.one("SELECT sealed FROM secrets WHERE name = ?", {name},
                                [](Row& row) { return row.text(); });
    result_of([&] {
      secrets.emplace(name,
                      unseal(key_in(home), name, boost::algorithm::unhex(sealed.value())).value());
    });
  }
  return secrets;
}

}  // namespace drover
