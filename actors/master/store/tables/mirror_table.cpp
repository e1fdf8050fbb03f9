#include "actors/master/store/tables/mirror_table.hpp"

#include <fmt/core.h>

#include "actors/master/store/tables/capacity.hpp"
#include "actors/master/store/tables/columns.hpp"
#include "actors/master/store/tables/secret_table.hpp"
#include "actors/master/store/team_rules.hpp"
#include "config/wording.hpp"

namespace drover {

void put_mirror(Sql& sql, MirrorRecord mirror, bool keeps_teams) {
  if (!mirror.credentials.empty()) {
    require_secret(sql, mirror.credentials, fmt::format("mirror \"{}\"", mirror.name));
  }
  if (keeps_teams) {
    mirror.teams = sql.one("SELECT teams FROM mirrors WHERE name = ?", {mirror.name}, read_teams)
                       .value_or(mirror.teams);
  }
  check_users_of(sql, mirror);
  sql.run("REPLACE INTO mirrors VALUES (?, ?, ?, ?, ?)",
          {mirror.name, mirror.url, mirror.credentials, wall_clock(), text_of(mirror.teams)});
  capacity::mirrors.enforce(sql);
}

void delete_mirror(Sql& sql, const std::string& name) {
  if (sql.run("DELETE FROM mirrors WHERE name = ?", {name}) == 0) {
    throw Error(
        Error::Kind::not_found,
        fmt::format("there is no mirror {}; `drover mirrors` lists them", wording::quote(name)));
  }
}

std::vector<MirrorRecord> list_mirrors(Sql& sql) {
  return sql.all(
      "SELECT name, url, credentials, added_at, teams FROM mirrors ORDER BY name", {},
      [](Row& row) {
        return MirrorRecord{row.text(), row.text(), row.text(), row.time(), read_teams(row)};
      });
}

void require_mirrors(Sql& sql, const Job& job) {
  for (const std::string& name : job.all(&Work::mirrors)) {
    const auto teams = sql.one("SELECT teams FROM mirrors WHERE name = ?", {name}, read_teams);
    if (!teams || !(job.team.empty() || teams->admits(job.team))) {
      throw Error(
          Error::Kind::conflict,
          fmt::format("job \"{0}\" needs the mirror {1}; `drover mirrors add {1} URL` adds it",
                      job.name, name));
    }
  }
}

std::string mirror_credentials(Sql& sql, const fs::path& home, const MirrorRecord& mirror) {
  const std::string secret = sql.one("SELECT credentials FROM mirrors WHERE name = ? AND url = ?",
                                     {mirror.name, mirror.url}, [](Row& row) { return row.text(); })
                                 .value_or("");
  if (secret.empty()) {
    return "";
  }
  const Variables opened = open_secrets(sql, home, {secret});
  if (opened.empty()) {
    throw Error(Error::Kind::conflict,
                fmt::format("its secret {0} is not set; `drover secrets set {0}` sets it", secret));
  }
  if (!wording::is_printable(opened.at(secret))) {
    throw Error(Error::Kind::invalid,
                fmt::format("its secret {} must be one line: USER:PASSWORD, or a token", secret));
  }
  return opened.at(secret);
}

}  // namespace drover
