// Opens a master's home, and makes what a first start needs. Each part is made so that a crash
// at any point leaves a home that the next start completes.
#pragma once

#include "actors/master/store/database.hpp"
#include "actors/node/home.hpp"
#include "actors/node/tls/certificates.hpp"

namespace drover {

struct MasterHome {
  explicit MasterHome(const fs::path& folder);

  /// This master's own folder for staged logs, below `root` or else on the system's ramdisk.
  fs::path staging_folder(const fs::path& root) const;

  Home folder;
  Authority authority;
  Database database;
};

/// For work beside a master that may be running. Throws Error unless this drover can read the home.
void check_master_home(const fs::path& home);
/// Replaces the token named "admin", whether or not the master runs. Returns the new one's file.
fs::path recover_admin_token(const fs::path& home);

}  // namespace drover
