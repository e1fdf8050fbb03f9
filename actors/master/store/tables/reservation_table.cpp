#include "actors/master/store/tables/reservation_table.hpp"

namespace drover {

bool put_reservation(Sql& sql, const Placement& placement) {
  return sql.run(
             "INSERT OR REPLACE INTO reservations SELECT id, name, fingerprint, ?, ? "
             "FROM attempts, agents "
             "WHERE id = ? AND state = 'queued' AND name = ? AND fingerprint = ? AND NOT once",
             {placement.ledger, placement.workspace_slot, placement.id, placement.agent,
              placement.fingerprint}) > 0;
}

void delete_reservation(Sql& sql, AttemptId attempt) {
  sql.run("DELETE FROM reservations WHERE attempt = ?", {attempt});
}

bool is_reserved(Sql& sql, AttemptId attempt) {
  return sql.number("SELECT count(*) FROM reservations WHERE attempt = ?", {attempt}) > 0;
}

std::vector<Placement> list_reservations(Sql& sql) {
  return sql.all(
      "SELECT attempt, build, r.agent, r.ledger, r.agent_key, r.workspace_slot "
      "FROM reservations r CROSS JOIN attempts ON id = attempt",
      {}, [](Row& row) {
        return Placement{.id = row.number<AttemptId>(),
                         .build = row.number<BuildId>(),
                         .agent = row.text(),
                         .ledger = row.text(),
                         .fingerprint = row.digest(),
                         .workspace_slot = row.number<std::uint32_t>()};
      });
}

}  // namespace drover
