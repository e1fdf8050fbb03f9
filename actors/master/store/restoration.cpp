// The old master may have gone on after its backup was taken. Agents may then hold its
// attempts, so ids always leap ahead. The numbers that users see do so only on request.
#include <fmt/core.h>

#include "actors/master/store/changes.hpp"
#include "actors/master/store/life_cycle.hpp"
#include "actors/master/store/tables/audit_table.hpp"
#include "actors/master/store/tables/build_table.hpp"

namespace drover::store {
namespace {

/// The leap grows with the backup's age, so that it also clears an earlier restore of the same
/// file.
void leap_ahead(Sql& sql, Duration age, bool with_numbers) {
  const std::int64_t numbers = 100'000 + std::max(age, Duration()) / std::chrono::milliseconds(100);
  const std::int64_t ids = 1000 * numbers;
  if (with_numbers) {
    sql.run("UPDATE jobs SET next_number = next_number + ?", {numbers});
    sql.run("UPDATE farm SET first_number = first_number + ?", {numbers});
  }
  for (const std::string_view table : {"builds", "attempts"}) {
    if (sql.run("UPDATE sqlite_sequence SET seq = seq + ? WHERE name = ?", {ids, table}) == 0) {
      sql.run("INSERT INTO sqlite_sequence VALUES (?, ?)", {table, ids});
    }
  }
}

}  // namespace

Restoration Restore::operator()(Sql& sql) const {
  Restoration restoration{.has_leapt = leaps};
  pause_queue(sql, true);
  leap_ahead(sql, wall_clock() - taken_at, leaps);
  for (const OpenBuild& build : open_builds(sql)) {
    end_after_restore(sql, build.queued.build.id);
    ++(build.has_begun ? restoration.running : restoration.queued);
  }
  sql.run("DELETE FROM outbox");  // The old master has sent these, or knew better.
  add_audit_entry(sql, {.time = wall_clock(), .who = "(the home)", .deed = "restore a backup"});
  return restoration;
}

}  // namespace drover::store
