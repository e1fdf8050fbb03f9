#include "actors/master/spawn/spawner.hpp"

#include <fmt/core.h>

#include "actors/master/spawn/fleet.hpp"
#include "actors/node/actor.hpp"

namespace drover {
namespace {

constexpr Duration muster_interval = std::chrono::seconds(2);

class Spawner : public Actor<AnyActor> {
 public:
  static constexpr auto kind = "spawner";

  Spawner(Self self, Fleet* fleet) : Actor(self), fleet_(fleet) { muster(); }

  Behavior behavior() override { return handlers(); }

 private:
  void muster() {
    offload(
        node().syncs,
        [fleet = fleet_] {
          fleet->muster();
          return fleet->reports();
        },
        [this](Result<std::vector<SpawnReport>> reports) {
          trouble_ = reports ? "" : reports.error().what();
          if (reports) {
            hosts_ = std::move(reports.value());
            std::erase_if(hosts_,
                          [](const auto& host) { return host.state == SpawnState::failed; });
          }
          after(muster_interval, [this] { muster(); });
        });
  }

  std::string doing() const override {
    return hosts_.empty()
               ? "idle"
               : fmt::format("tending {} host{}", hosts_.size(), hosts_.size() == 1 ? "" : "s");
  }

  nlohmann::json state() const override {
    auto hosts = nlohmann::json::object();
    for (const SpawnReport& host : hosts_) {
      // Viewers read this, so logins and what ssh said are left to the admins' route.
      hosts[host.name] = {{"state", name_of(host.state)}, {"restarts", host.restarts}};
    }
    return {{"hosts", hosts}, {"trouble", trouble_}};
  }

  Fleet* fleet_;
  std::vector<SpawnReport> hosts_;
  std::string trouble_;
};

}  // namespace

void start_spawner(Node& node, const std::string& parent, Fleet& fleet) {
  supervise_root(node, [&node, parent, &fleet] {
    return spawn<Spawner>({node, parent}, "", &fleet);
  });
}

}  // namespace drover
