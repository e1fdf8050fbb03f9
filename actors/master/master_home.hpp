// Opens a master's home, and makes what a first start needs. Each part is made so that a crash
// at any point leaves a home that the next start completes.
#pragma once

#include "actors/master/store/database.hpp"
#include "actors/node/home.hpp"
#include "actors/node/tls/certificates.hpp"
#include "config/settings/master_settings.hpp"

namespace drover {

struct MasterHome {
  /// With `publish`, the home is a cache of a farm in a database.
  explicit MasterHome(const fs::path& folder, const Database::Publish& publish = {});

  /// Puts the logs' tails into their files, while no master runs.
  void settle_logs();

  Home folder;
  Authority authority;
  Database database;
};

/// Only locks it, and checks its format.
Home hold_master_home(const fs::path& home);
/// Gives it a format that a drover which knows no buckets refuses.
void mark_home_as_attached(const fs::path& home);
/// Gives a copy of a home the format of one that holds its whole farm.
void mark_home_as_whole(const fs::path& home);

/// A new key and certificate for a master of this authority.
Credentials credentials_for(const MasterSettings& settings, const Authority& authority);

/// For work beside a master that may be running. Throws Error unless this drover can read the home.
void check_master_home(const fs::path& home);
/// Replaces the token named "admin", whether or not the master runs. Returns the new one's file.
fs::path recover_admin_token(const fs::path& home);

/// This master's own folder for staged logs, below `root` or else on the system's ramdisk.
fs::path staging_folder(const Home& home, const Authority& authority, const fs::path& root);

}  // namespace drover
