// The store's snapshot is the moment that a backup shows. What it refers to never changes, and
// retention waits until the backup has ended.

#include "actors/master/backup/backup.hpp"

#include "actors/blobs/blob_store.hpp"
#include "actors/master/backup/backup_file.hpp"
#include "actors/master/backup/bucket_backup.hpp"
#include "actors/master/backup/draft.hpp"
#include "actors/master/backup/home_state.hpp"
#include "actors/master/master_home.hpp"
#include "actors/master/standby/home_services.hpp"
#include "actors/master/storage/blob_copies.hpp"
#include "actors/master/storage/label.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/master/store/shared_store.hpp"

namespace drover {
namespace {

class Copier {
 public:
  Copier(fs::path home, BackupWriter& writer) : home_(std::move(home)), writer_(writer) {}

  void copy_keys() {
    copy("secrets.key");
    copy_folder("ssh");
    for (const fs::path& agent : entries_of("local-agents")) {
      copy("local-agents" / agent.filename() / "agent.key");
      copy("local-agents" / agent.filename() / "membership.json");
    }
  }

  /// The jars and the tools' files. Returns those that are missing. A mirror's files are left out,
  /// since it fetches them again.
  std::vector<Digest> copy_blobs(Database& snapshot) {
    std::vector<Digest> missing;
    for (const Digest& jar : snapshot.read(store::NeededBlobs{home_ / "jars"})) {
      if (!copy("jars/" + blob_file_name(jar))) {
        missing.push_back(jar);
      }
    }
    copy_folder("jars/profiles");
    copy_folder("jars/dependencies");
    return missing;
  }

  void copy_finished_attempts(Database& snapshot) {
    for (const fs::path& folder : entries_of("builds")) {
      const auto stems = snapshot.read(store::FinishedFiles{folder.filename().string()});
      for (const fs::path& file : entries_of("builds" / folder.filename())) {
        if (const std::string name = file.filename().string();
            stems.contains(name.substr(0, name.find('.')))) {
          copy("builds" / folder.filename() / file.filename());
        }
      }
    }
  }

 private:
  fs::directory_iterator entries_of(const fs::path& folder) const {
    return fs::is_directory(home_ / folder) ? fs::directory_iterator(home_ / folder)
                                            : fs::directory_iterator();
  }

  void copy_folder(const fs::path& folder) {
    for (const fs::path& file : entries_of(folder)) {
      copy(folder / file.filename());
    }
  }

  bool copy(const fs::path& name) {
    const auto file =
        fs::is_regular_file(home_ / name) ? File::open_if_exists(home_ / name) : std::nullopt;
    if (file) {
      writer_.add(name.string(), *file);
    }
    return file.has_value();
  }

  fs::path home_;
  BackupWriter& writer_;
};

/// Returns whether a master has the lease.
bool copy_store(const fs::path& home, const std::string& database, const fs::path& target) {
  if (database.empty()) {
    Database::copy(home / "state.db", target);
    return false;
  }
  SharedStore store(database, std::chrono::minutes(1));
  const SharedFarm farm = store.require_farm();
  store.follow(farm, target);
  return !farm.holder.empty();
}

void check_target(const fs::path& file) {
  if (!fs::is_directory(file.parent_path())) {
    throw Error(Error::Kind::not_found, "there is no folder " + file.parent_path().string());
  }
  const bool is_replaceable =
      fs::is_regular_file(file) && (fs::is_empty(file) || is_backup(File(file, O_RDONLY)));
  if (fs::exists(file) && !is_replaceable) {
    throw Error(Error::Kind::conflict,
                file.string() + " exists, and is not a backup; choose another name");
  }
}

}  // namespace

std::vector<Digest> back_up(const fs::path& home, const fs::path& file) {
  check_master_home(home);
  const fs::path target = fs::absolute(file);
  check_target(target);
  const Draft draft(target.parent_path());
  BackupWriter writer(draft / "backup", wall_clock());

  const File history = hold_history(home);
  const bool was_stopped = resting_state(home).has_value();

  // The draft becomes a small home. To open it shows that this program understands the real one.
  const Services services = services_of(home);
  const bool is_run_elsewhere = copy_store(home, services.database, draft / "state.db");
  if (const auto state = resting_state(home); state && was_stopped && !is_run_elsewhere) {
    replace_file(draft / stopped_file, *state + "\n" + fs::canonical(home).string());
    writer.add(stopped_file, File(draft / stopped_file, O_RDONLY));
  }
  mark_home_as_whole(draft.path());
  replace_file(draft / "authority.pem", read_file(home / "authority.pem"));
  if (const auto token = read_file_if_exists(home / "admin.token")) {
    replace_file(draft / "admin.token", *token);
  }
  std::vector<Digest> missing_jars;
  {
    MasterHome snapshot(draft.path());
    Copier copier(home, writer);
    copier.copy_keys();
    if (services.storage.empty()) {
      copier.copy_finished_attempts(snapshot.database);
    } else {
      Bucket bucket(services.storage);
      Label(home).check(bucket);
      BlobCopies(bucket, home / "jars", Epoch{}).download_missing();
      copy_finished_attempts(bucket, snapshot.database, draft.path(), writer);
    }
    missing_jars = copier.copy_blobs(snapshot.database);
  }  // The store's file is complete once it is closed.
  for (const char* name : {"format", "authority.pem", "admin.token", "state.db"}) {
    writer.add(name, File(draft / name, O_RDONLY));
  }
  writer.finish();
  fs::rename(draft / "backup", target);
  sync_folder(target.parent_path());
  return missing_jars;
}

}  // namespace drover
