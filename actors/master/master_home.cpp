#include "actors/master/master_home.hpp"

#include "actors/master/store/changes.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/node/home_format.hpp"
#include "actors/node/tls/token.hpp"
#include "actors/platform/hash.hpp"

namespace drover {
namespace {

constexpr int home_format = 1;

Authority open_authority(const fs::path& file) {
  if (const auto pem = read_file_if_exists(file)) {
    return Authority::load(*pem);
  }
  Authority authority = Authority::create();
  replace_file_durably(file, authority.pem(), 0600);
  return authority;
}

/// Whoever can write to the home owns the master, so this asks for no other proof.
void replace_admin_token(const fs::path& file, const Authority& authority, Database& database) {
  const std::string token = make_token(fingerprint_of(authority.certificate()));
  database.commit_alone(store::ReplaceAdminToken{token});
  replace_file_durably(file, token + "\n", 0600);
}

}  // namespace

MasterHome::MasterHome(const fs::path& path)
    : folder(path, "master", home_format),
      authority(open_authority(folder / "authority.pem")),
      database(folder / "state.db") {
  if (database.read(store::ListTokens{}).empty() || !fs::exists(folder / "admin.token")) {
    replace_admin_token(folder / "admin.token", authority, database);
  }
}

void check_master_home(const fs::path& home) {
  if (!fs::exists(home / "state.db")) {
    throw Error(Error::Kind::not_found,
                home.string() + " is not a master's home; name the right folder with --home");
  }
  check_home_format(home, "master", home_format);
}

fs::path recover_admin_token(const fs::path& home) {
  check_master_home(home);
  // A master looks each token up afresh, and two processes can take turns at writing.
  const Authority authority = Authority::load(read_file(home / "authority.pem"));
  Database database(home / "state.db");
  replace_admin_token(home / "admin.token", authority, database);
  return home / "admin.token";
}

fs::path MasterHome::staging_folder(const fs::path& root) const {
  // The name is the same after a restart, which empties it, and no other user can foretell it.
  const std::string name =
      "drover-" + Digest{sha256(authority.pem() + folder.path().string())}.hex().substr(0, 16);
  return (root.empty() ? fs::path("/dev/shm") : fs::absolute(root)) / name;
}

}  // namespace drover
