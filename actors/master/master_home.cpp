#include "actors/master/master_home.hpp"

#include "actors/master/state/token_table.hpp"
#include "actors/node/token.hpp"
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

/// Whoever can write to the home owns the master, so a missing file is replaced by a new token.
void provide_admin_token(const fs::path& file, const Authority& authority, Database& database) {
  const bool has_tokens = database.read([](Sql& sql) { return !list_tokens(sql).empty(); });
  if (has_tokens && fs::exists(file)) {
    return;
  }
  const std::string token = make_token(fingerprint_of(authority.certificate()));
  const auto replace = [&](Sql& sql) {
    delete_token(sql, "admin");
    add_token(sql, {"admin", Role::admin, wall_clock()}, token);
  };
  database.commit({replace}).front().value();
  replace_file_durably(file, token + "\n", 0600);
}

}  // namespace

MasterHome::MasterHome(const fs::path& path)
    : folder(path, "master", home_format),
      authority(open_authority(folder / "authority.pem")),
      database(folder / "state.db") {
  provide_admin_token(folder / "admin.token", authority, database);
}

fs::path MasterHome::staging_folder(const fs::path& root) const {
  // The name is the same after a restart, which empties it, and no other user can foretell it.
  const std::string name =
      "drover-" + Digest{sha256(authority.pem() + folder.path().string())}.hex().substr(0, 16);
  return (root.empty() ? fs::path("/dev/shm") : fs::absolute(root)) / name;
}

}  // namespace drover
