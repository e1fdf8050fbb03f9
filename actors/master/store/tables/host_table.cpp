#include "actors/master/store/tables/host_table.hpp"

#include "config/settings/spawn_order.hpp"

namespace drover {
namespace {

// A name that another machine has taken over has another fingerprint.
const std::string members = " FROM spawned_hosts JOIN agents USING (name, fingerprint)";

}  // namespace

std::optional<SpawnOrder> find_spawned_host(Sql& sql, const std::string& name) {
  return sql.one("SELECT spawn_order" + members + " WHERE name = ?", {name},
                 [](Row& row) { return parse_order(row.text()); });
}

std::vector<SpawnOrder> spawned_hosts(Sql& sql) {
  return sql.all("SELECT spawn_order" + members, {},
                 [](Row& row) { return parse_order(row.text()); });
}

void put_spawned_host(Sql& sql, const SpawnOrder& order) {
  sql.run("REPLACE INTO spawned_hosts SELECT name, fingerprint, ? FROM agents WHERE name = ?",
          {write_order(order), order.name});
}

}  // namespace drover
