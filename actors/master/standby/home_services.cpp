#include "actors/master/standby/home_services.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "actors/master/master_home.hpp"
#include "actors/master/standby/farm_keys.hpp"
#include "actors/master/storage/bucket_move.hpp"
#include "actors/master/storage/label.hpp"
#include "actors/master/store/shared_store.hpp"
#include "actors/platform/diagnostics.hpp"

namespace drover {
namespace {

constexpr auto services_file = "services.json";
/// Another master may be moving a large farm meanwhile.
constexpr Duration founding_patience = std::chrono::hours(1);

template <class... Words>
Error conflict(fmt::format_string<Words...> text, Words&&... words) {
  return {Error::Kind::conflict, fmt::format(text, std::forward<Words>(words)...)};
}

void note_services(const fs::path& home, const Services& services) {
  const nlohmann::json noted{
      {"database", services.database},
      {"storage", services.storage},
      {"key_file", services.key_file.empty() ? "" : fs::absolute(services.key_file).string()}};
  mark_home_as_attached(home);
  replace_file_durably(home / services_file, noted.dump(2) + "\n", 0600);
}

void attach_database(const fs::path& home, const Services& services, const Services& noted,
                     Bucket& bucket) {
  SharedStore store(services.database, noted.database.empty() ? founding_patience : lease_time);
  const auto looked = result_of([&] { return store.look_to_found(); });
  if (!looked && looked.error().kind() == Error::Kind::unavailable && !noted.database.empty()) {
    return;  // It has been there, so the standby waits for it.
  }
  const std::optional<SharedFarm>& farm = looked.value();
  if (!farm && !noted.database.empty()) {
    throw conflict(
        "the database holds no farm, and the home {} is only a cache of one; check --database",
        home.string());
  }
  if (farm && noted.database.empty() && fs::exists(home / "state.db")) {
    throw conflict(
        "the database holds a farm, and so does the home {}; to join the database's, give an empty "
        "--home, or delete this one's state.db if its move there was cut short",
        home.string());
  }
  if (farm && farm->storage != services.storage) {
    throw conflict("the farm in the database keeps its files in {0}; give --storage {0}",
                   farm->storage);
  }
  const FarmKeys keys(services.key_file, !farm);
  if (farm) {
    keys.open_into(home, farm->sealed_keys);
    return;
  }
  if (noted.storage.empty()) {
    move_files_to(bucket, home);
  }
  { const MasterHome migrated(home); }
  store.found({.storage = services.storage, .sealed_keys = keys.seal_from(home)},
              home / "state.db");
  report_info("the farm is in the database now; its other masters need a copy of {}",
              services.key_file.string());
}

}  // namespace

Services services_of(const fs::path& home) {
  const auto text = read_file_if_exists(home / services_file);
  const auto services = result_of([&] {
    Variables noted = nlohmann::json::parse(text.value_or("{}"));
    return Services{noted["database"], noted["storage"], noted["key_file"]};
  });
  if (!services) {
    throw conflict("{} is damaged: {}", (home / services_file).string(), services.error().what());
  }
  return services.value();
}

void attach_home(const fs::path& home, const Services& services) {
  const Services noted = services_of(home);
  if (!noted.database.empty() && services.database.empty()) {
    throw conflict(
        "the home {} is only a cache of a farm in a database; give --database, --storage and "
        "--key-file",
        home.string());
  }
  if (!noted.storage.empty() && noted.storage != services.storage) {
    throw conflict("the farm of the home {0} keeps its files in {1}; give --storage {1}",
                   home.string(), noted.storage);
  }
  if (services.storage.empty()) {
    return;
  }
  { const Home checked = hold_master_home(home); }
  Bucket bucket(services.storage);
  if (!services.database.empty()) {
    attach_database(home, services, noted, bucket);
  } else if (noted.storage.empty()) {
    move_files_to(bucket, home);
  }
  if (services != noted) {
    note_services(home, services);
  }
  const auto caught_up = result_of([&] {
    // With a database the Standby does the rest, and again whenever the lease has been lost.
    services.database.empty() ? take_up(bucket, home) : Label(home).check(bucket);
  });
  if (!caught_up && caught_up.error().kind() == Error::Kind::unavailable &&
      !noted.storage.empty()) {
    report_warning("{}", caught_up.error().what());
  } else {
    caught_up.value();
  }
}

void require_empty(const Services& services) {
  if (!services.database.empty() && SharedStore(services.database, lease_time).look()) {
    throw conflict("the database holds a farm already; restore into an empty one");
  }
  if (!services.storage.empty()) {
    Bucket bucket(services.storage);
    Label().require_room(bucket);
  }
}

}  // namespace drover
