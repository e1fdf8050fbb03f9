// The spawner actor supervises a spawn actor for each spawned host, and keeps their reports.

#include <fmt/core.h>

#include <deque>

#include "actors/master/master_actors.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/platform/hash.hpp"
#include "config/settings/spawn_order.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

class Spawner : public Actor<SpawnerActor> {
 public:
  static constexpr auto kind = "spawner";

  Spawner(Self self, const MasterContext* context) : Actor(self), context_(*context) { restore(); }

  Behavior behavior() override {
    return handlers(
        [this](const SpawnOrder& order) { return result_of([&] { return take(order); }); },
        [this](const SpawnReport& report) { note(report); }, [this](GetSpawns) { return list(); });
  }

 private:
  struct Host {
    SpawnReport report;
    std::optional<SpawnOrder> order;  ///< Until its first actor has it. Later ones ask the store.
    SpawnActor actor;
  };

  /// Starts a spawn for each host in the store that lacks one.
  void restore() {
    offload(
        node().io,
        [&database = context_.database] { return database.read(store::ListSpawnedHosts{}); },
        [this](const Result<std::vector<SpawnOrder>>& remembered) {
          trouble_ = remembered ? "" : remembered.error().what();
          if (!remembered) {
            return after(std::chrono::seconds(2), [this] { restore(); });
          }
          for (const SpawnOrder& order : remembered.value()) {
            if (!hosts_.contains(order.name)) {
              start(order, SpawnState::restoring);
            }
          }
        });
  }

  SpawnReport take(const SpawnOrder& order) {
    if (const auto earlier = hosts_.find(order.name); earlier != hosts_.end()) {
      if (earlier->second.report.state == SpawnState::spawning) {
        throw Error(Error::Kind::conflict,
                    fmt::format("agent \"{}\" is being spawned already", order.name));
      }
      stop(earlier->second.actor);
    } else if (hosts_.size() >= spawned_host_limit) {
      throw Error(Error::Kind::too_large,
                  fmt::format("a master keeps {} spawned hosts at most; let others start "
                              "`drover agent` themselves",
                              spawned_host_limit));
    }
    return start(order, SpawnState::spawning);
  }

  SpawnReport start(const SpawnOrder& order, SpawnState state) {
    const SpawnReport first{random_hex(8), order.name, order.host, state, "connecting"};
    hosts_[order.name] = {first,
                          state == SpawnState::spawning ? std::optional(order) : std::nullopt};
    supervise(
        [this, first]() -> SpawnActor {
          Host* host = find(first);
          return host == nullptr
                     ? SpawnActor()
                     : host->actor = spawn_spawn(below(), context_, handle(), host->report,
                                                 std::exchange(host->order, std::nullopt));
        },
        [this, first](bool crashed) {
          if (const Host* host = find(first); host != nullptr && !crashed) {
            retire(host->report);
          }
        });
    return first;
  }

  Host* find(const SpawnReport& report) {
    const auto host = hosts_.find(report.name);
    return host != hosts_.end() && host->second.report.id == report.id ? &host->second : nullptr;
  }

  void note(const SpawnReport& report) {
    if (Host* host = find(report)) {
      host->report = report;
    }
  }

  void retire(SpawnReport last) {
    hosts_.erase(last.name);
    if (last.state == SpawnState::failed) {
      restore();  // The store may still have an earlier order of that name.
      failures_.push_back(std::move(last));
      if (failures_.size() > spawned_host_limit) {
        failures_.pop_front();
      }
    }
  }

  SpawnList list() const {
    SpawnList list{{failures_.begin(), failures_.end()}};
    for (const auto& [name, host] : hosts_) {
      list.reports.push_back(host.report);
    }
    return list;
  }

  std::string doing() const override {
    return hosts_.empty() ? "idle" : "supervising " + wording::count_of(hosts_.size(), "host");
  }

  nlohmann::json state() const override {
    auto hosts = nlohmann::json::object();
    for (const auto& [name, host] : hosts_) {
      // Viewers read this, so logins and what ssh said are left to the admins' route.
      hosts[name] = {{"state", name_of(host.report.state)}, {"restarts", host.report.restarts}};
    }
    return {{"hosts", hosts}, {"trouble", trouble_}};
  }

  const MasterContext& context_;
  std::map<std::string, Host> hosts_;
  std::deque<SpawnReport> failures_;
  std::string trouble_;
};

}  // namespace

SpawnerActor spawn_spawner(const Place& place, const MasterContext& context) {
  return spawn<Spawner>(place, "", &context);
}

}  // namespace drover
