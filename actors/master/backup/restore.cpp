// The old master may have gone on after its backup was taken. A restored store assumes that it did.
#include <fmt/core.h>
#include <unistd.h>

#include "actors/master/backup/backup.hpp"
#include "actors/master/backup/backup_file.hpp"
#include "actors/master/backup/draft.hpp"
#include "actors/master/master_home.hpp"
#include "actors/master/state/audit_table.hpp"
#include "actors/master/state/build_table.hpp"
#include "actors/master/state/life_cycle.hpp"

namespace drover {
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

Restoration amend_store(const fs::path& home, Timestamp taken_at) {
  Restoration restoration;
  const auto amend = [&](Sql& sql) {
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
  };
  MasterHome(home).database.commit({amend}).front().value();
  return restoration;
}

Restoration fill(const Home& home, BackupReader& reader) {
  const Draft draft(home.path());
  reader.unpack(draft.path());
  for (const char* name : {"format", "authority.pem", "state.db"}) {
    if (!fs::exists(draft / name)) {
      throw Error(Error::Kind::invalid, fmt::format("the backup lacks {}; use another", name));
    }
  }
  const Restoration restoration = amend_store(draft.path(), reader.taken_at());
  for (const fs::path& entry : fs::directory_iterator(draft.path())) {
    if (entry.filename() != "format") {
      fs::rename(entry, home.path() / entry.filename());
    }
  }
  if (::syncfs(File(home.path(), O_RDONLY | O_DIRECTORY).fd()) != 0) {
    throw_errno("cannot sync " + home.path().string());
  }
  replace_file_durably(home / "format", read_file(draft / "format"));
  return restoration;
}

}  // namespace

Restoration restore(const fs::path& file, const fs::path& home) {
  BackupReader reader(file);
  const bool existed = fs::exists(home);
  if (existed && !(fs::is_directory(home) && fs::is_empty(home))) {
    throw Error(Error::Kind::conflict,
                home.string() + " is not an empty folder; restore into a new --home");
  }
  // The home is no master's until its last file is in place, so none starts on half of it.
  const Home held(home, "restore", 1);
  try {
    fs::permissions(held.path(), fs::owner_all);
    return fill(held, reader);
  } catch (const std::exception&) {
    for (const fs::path& entry : fs::directory_iterator(held.path())) {
      remove_tree(entry);
    }
    if (!existed) {
      fs::remove(held.path());
    }
    throw;
  }
}

}  // namespace drover
