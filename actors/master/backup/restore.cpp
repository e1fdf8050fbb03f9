// Makes a master's home from a backup.
#include <fmt/core.h>
#include <unistd.h>

#include "actors/master/backup/backup.hpp"
#include "actors/master/backup/backup_file.hpp"
#include "actors/master/backup/draft.hpp"
#include "actors/master/backup/home_state.hpp"
#include "actors/master/master_home.hpp"
#include "actors/master/standby/home_services.hpp"
#include "actors/master/store/changes.hpp"

namespace drover {
namespace {

/// Its master was stopped, and has not run since as far as this machine shows.
bool is_last_state(const Draft& draft) {
  const auto stopped = read_file_if_exists(draft / stopped_file);
  if (!stopped) {
    return false;
  }
  fs::remove(draft / stopped_file);
  const std::string state = stopped->substr(0, stopped->find('\n'));
  const fs::path source = stopped->substr(stopped->find('\n') + 1);
  const auto is_unchanged =
      result_of([&] { return !fs::exists(source / "state.db") || resting_state(source) == state; });
  return is_unchanged && is_unchanged.value();
}

Restoration fill(const Home& home, BackupReader& reader, bool has_run_since) {
  const Draft draft(home.path());
  reader.unpack(draft.path());
  for (const char* name : {"format", "authority.pem", "state.db"}) {
    if (!fs::exists(draft / name)) {
      throw Error(Error::Kind::invalid, fmt::format("the backup lacks {}; use another", name));
    }
  }
  const Restoration restoration =
      MasterHome(draft.path())
          .database.commit_alone(
              store::Restore{reader.taken_at(), !is_last_state(draft) || has_run_since});
  for (const fs::path& entry : fs::directory_iterator(draft.path())) {
    if (entry.filename() != "format") {
      fs::rename(entry, home.path() / entry.filename());
    }
  }
  sync_file_system(home.path());
  replace_file_durably(home / "format", read_file(draft / "format"));
  return restoration;
}

Restoration make_home(const fs::path& home, BackupReader& reader, bool has_run_since) {
  const bool existed = fs::exists(home);
  // The home is no master's until its last file is in place, so none starts on half of it.
  const Home held(home, "restore", 1);
  try {
    fs::permissions(held.path(), fs::owner_all);
    return fill(held, reader, has_run_since);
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

}  // namespace

Restoration restore(const fs::path& file, const fs::path& home, bool has_run_since,
                    const Services& services) {
  BackupReader reader(file);
  if (fs::exists(home) && !(fs::is_directory(home) && fs::is_empty(home))) {
    throw Error(Error::Kind::conflict,
                home.string() + " is not an empty folder; restore into a new --home");
  }
  require_empty(services);
  const Restoration restoration = make_home(home, reader, has_run_since);
  if (const auto moved = result_of([&] { attach_home(home, services); }); !moved) {
    throw Error(moved.error().kind(), fmt::format("{}; the farm is restored in {}, and moves on "
                                                  "when its master is started with these options",
                                                  moved.error().what(), home.string()));
  }
  if (!services.storage.empty()) {
    remove_tree(home / "builds");  // The bucket has them now.
  }
  return restoration;
}

}  // namespace drover
