#include "actors/master/master_home.hpp"

#include "actors/master/backup/draft.hpp"
#include "actors/master/builds/tails.hpp"
#include "actors/master/standby/home_services.hpp"
#include "actors/master/store/changes.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/master/store/shared_store.hpp"
#include "actors/node/home_format.hpp"
#include "actors/node/tls/token.hpp"
#include "actors/platform/hash.hpp"
#include "actors/platform/process.hpp"

namespace drover {
namespace {

constexpr int whole_format = 1;
constexpr int attached_format = 2;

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

/// Only the holder of the lease can commit, so this takes it for a moment.
void with_lease(const std::string& url, const fs::path& home,
                const std::function<void(Database&)>& work) {
  const Draft draft(home);
  SharedStore store(url, 2 * lease_time);
  const SharedFarm farm = store.require_farm();
  store.follow(farm, draft / "state.db");
  const SharedFarm taken = store.take_lease(farm, "an operator", true).value();
  store.adopt(taken, draft / "state.db");
  Database database(draft / "state.db", [&](const std::vector<SharedRow>& rows) {
    if (!store.write(rows)) {
      throw Error(Error::Kind::unavailable, "a master has taken the lease meanwhile; try again");
    }
  });
  work(database);
  store.give_up_lease(taken.epoch);
}

}  // namespace

MasterHome::MasterHome(const fs::path& path, const Database::Publish& publish)
    : folder(hold_master_home(path)),
      authority(open_authority(folder / "authority.pem")),
      database(folder / "state.db", publish) {
  if (!publish &&
      (database.read(store::ListTokens{}).empty() || !fs::exists(folder / "admin.token"))) {
    replace_admin_token(folder / "admin.token", authority, database);
  }
}

void MasterHome::settle_logs() {
  LogStore logs(folder / "builds", folder / "staging", 0);
  settle_tails(database, logs);
}

Home hold_master_home(const fs::path& home) {
  return {home, "master", whole_format, attached_format};
}

void mark_home_as_attached(const fs::path& home) {
  write_home_format(home, "master", attached_format);
}

void mark_home_as_whole(const fs::path& home) { write_home_format(home, "master", whole_format); }

Credentials credentials_for(const MasterSettings& settings, const Authority& authority) {
  std::set<std::string> names{"localhost", "127.0.0.1", "::1", host_name()};
  for (const Address& address : {settings.http, settings.cluster}) {
    if (!address.is_wildcard()) {
      names.insert(address.host);
    }
  }
  return authority.issue_to_master({names.begin(), names.end()});
}

void check_master_home(const fs::path& home) {
  if (!fs::exists(home / "state.db")) {
    throw Error(Error::Kind::not_found,
                home.string() + " is not a master's home; name the right folder with --home");
  }
  check_home_format(home, "master", attached_format);
}

fs::path recover_admin_token(const fs::path& home) {
  check_master_home(home);
  // A master looks each token up afresh, and two processes can take turns at writing.
  const Authority authority = Authority::load(read_file(home / "authority.pem"));
  if (const std::string url = services_of(home).database; !url.empty()) {
    with_lease(url, home,
               std::bind_front(replace_admin_token, home / "admin.token", std::cref(authority)));
    return home / "admin.token";
  }
  Database database(home / "state.db");
  replace_admin_token(home / "admin.token", authority, database);
  return home / "admin.token";
}

fs::path staging_folder(const Home& home, const Authority& authority, const fs::path& root) {
  // The name is the same after a restart, which empties it, and no other user can foretell it.
  const std::string name =
      "drover-" + Digest{sha256(authority.pem() + home.path().string())}.hex().substr(0, 16);
  return (root.empty() ? fs::path("/dev/shm") : fs::absolute(root)) / name;
}

}  // namespace drover
