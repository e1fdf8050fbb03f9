#include "actors/master/context.hpp"

#include "actors/master/graph/graphs.hpp"
#include "actors/master/graph/stage_views.hpp"
#include "actors/master/standby/lease.hpp"
#include "actors/master/storage/storage.hpp"
#include "actors/master/store/database.hpp"
#include "actors/master/store/queries.hpp"

namespace drover {

std::optional<Error> MasterContext::outage() const {
  const auto checked = result_of([this] {
    require_lease();
    if (storage) {
      storage->require();
    }
  });
  return checked ? std::nullopt : std::optional(checked.error());
}

void MasterContext::require_lease() const {
  if (lease != nullptr) {
    lease->require();
  }
}

std::shared_ptr<const Graph> MasterContext::graph_of(const BuildRecord& build) const {
  return graphs->get(build.definition,
                     [&] { return database.read(store::GetDefinition{build.definition}); });
}

std::vector<StageView> MasterContext::stages_of(const BuildRecord& build) const {
  return build.has_stages ? views_of(Standings(*graph_of(build), build))
                          : std::vector{only_stage_of(build)};
}

std::string MasterContext::secret(const std::string& team, const std::string& name) const {
  if (name.empty()) {
    return "";
  }
  const Variables opened = database.read(store::OpenSecrets{settings.home, {name}, team});
  if (opened.empty()) {
    throw Error(Error::Kind::conflict, "the secret " + name + " is not set; `" +
                                           command_to_set(secret_id(team, name)) + "` sets it");
  }
  return opened.at(name);
}

}  // namespace drover
