// The old master may have gone on after its backup was taken. A restored store assumes that it did.
#include <fmt/core.h>

#include "actors/master/store/audit_table.hpp"
#include "actors/master/store/build_table.hpp"
#include "actors/master/store/changes.hpp"
#include "actors/master/store/life_cycle.hpp"

namespace drover::store {
namespace {

/// The leap grows with the backup's age, so that it also clears an earlier restore of the same
/// file.
void leap_ahead(Sql& sql, Duration age) {
  const std::int64_t numbers = 100'000 + std::max(age, Duration()) / std::chrono::milliseconds(100);
  const std::int64_t ids = 1000 * numbers;
  sql.run("UPDATE jobs SET next_number = next_number + ?", {numbers});
  sql.run("UPDATE farm SET first_number = first_number + ?", {numbers});
  if (sql.run("UPDATE sqlite_sequence SET seq = seq + ? WHERE name = 'builds'", {ids}) == 0) {
    sql.run("INSERT INTO sqlite_sequence VALUES ('builds', ?)", {ids});
  }
}

/// It may have run since, and no build starts twice. So a new one takes its place in the queue.
void replace_queued(Sql& sql, BuildRecord build) {
  BuildRecord repeat = build;
  repeat.cause = fmt::format("repeat of build {} after a restore", build.name.number);
  repeat = insert_build(sql, repeat, "");
  build.state = BuildState::finished;
  build.outcome = Outcome::lost(
      fmt::format("it was queued when the backup was taken, and may have run since; build {} "
                  "repeats it",
                  repeat.name.number));
  build.finished_at = wall_clock();
  build.log.durable = ByteOffset{opening_line(build.name).size()};
  update_build(sql, build);
}

void lose_running(Sql& sql, const BuildRecord& build) {
  finish_build(sql, build.id,
               {.outcome = Outcome::lost("it was running when the backup was taken"),
                .log = {build.log.policy}});
}

}  // namespace

Restoration Restore::operator()(Sql& sql) const {
  Restoration restoration;
  pause_queue(sql, true);
  leap_ahead(sql, wall_clock() - taken_at);
  for (const QueuedBuild& build : queued_builds(sql)) {
    replace_queued(sql, find_build(sql, build.id).value());
    ++restoration.queued;
  }
  for (const Placement& build : running_builds(sql)) {
    lose_running(sql, find_build(sql, build.id).value());
    ++restoration.running;
  }
  add_audit_entry(sql, {.time = wall_clock(), .who = "(the home)", .deed = "restore a backup"});
  return restoration;
}

}  // namespace drover::store
