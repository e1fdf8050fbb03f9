#include "actors/master/spawn/fleet.hpp"

#include <fmt/core.h>

#include "actors/master/spawn/order.hpp"
#include "actors/master/spawn/tender.hpp"
#include "actors/master/store/database.hpp"
#include "actors/master/store/queries.hpp"

namespace drover {

Fleet::Fleet(const MasterContext& master, const Farm& farm)
    : context_(
          new SpawnContext{master, farm, SshClient(fs::absolute(master.settings.home) / "ssh")}) {}

Fleet::~Fleet() = default;

SpawnReport Fleet::spawn(const SpawnOrder& given) {
  const SpawnOrder order = completed(given);
  const std::lock_guard lock(mutex_);
  if (is_disbanded_) {
    throw Error(Error::Kind::unavailable, "the master is stopping; try again once it is back");
  }
  bury_ended();
  const auto earlier = context_->master.database.read(store::FindSpawnedHost{order.name});
  if (earlier && (earlier->host != order.host || earlier->remote_home != order.remote_home)) {
    throw Error(Error::Kind::conflict,
                fmt::format("agent \"{0}\" was spawned on {1}, in {2}; choose another --name, or "
                            "free this one with `drover agents remove {0}`",
                            order.name, earlier->host, earlier->remote_home));
  }
  if (const auto tender = tenders_.find(order.name); tender != tenders_.end()) {
    if (tender->second->report().state == SpawnState::spawning) {
      throw Error(Error::Kind::conflict,
                  fmt::format("agent \"{}\" is being spawned already", order.name));
    }
    tenders_.erase(tender);
  }
  if (tenders_.size() >= spawned_host_limit) {
    throw Error(Error::Kind::too_large,
                fmt::format("a master tends {} spawned hosts at most; let others start "
                            "`drover agent` themselves",
                            spawned_host_limit));
  }
  auto tender = std::make_unique<Tender>(*context_, order, SpawnState::spawning);
  return tenders_.emplace(order.name, std::move(tender)).first->second->report();
}

std::vector<SpawnReport> Fleet::reports() const {
  const std::lock_guard lock(mutex_);
  std::vector<SpawnReport> reports(failures_.begin(), failures_.end());
  for (const auto& [name, tender] : tenders_) {
    reports.push_back(tender->report());
  }
  return reports;
}

std::string Fleet::public_key() const { return context_->ssh.public_key(); }

void Fleet::muster() {
  const std::lock_guard lock(mutex_);
  if (is_disbanded_) {
    return;
  }
  bury_ended();
  Database& database = context_->master.database;
  for (const std::string& name : database.read(store::SpawnedNames{})) {
    if (const auto order =
            tenders_.contains(name) ? std::nullopt : database.read(store::FindSpawnedHost{name})) {
      tenders_.emplace(name, std::make_unique<Tender>(*context_, *order, SpawnState::restoring));
    }
  }
}

void Fleet::disband() {
  const std::lock_guard lock(mutex_);
  is_disbanded_ = true;
  tenders_.clear();
}

void Fleet::bury_ended() {
  std::erase_if(tenders_, [this](const auto& entry) {
    const bool has_ended = entry.second->has_ended();
    if (has_ended && entry.second->report().state == SpawnState::failed) {
      failures_.push_back(entry.second->report());
    }
    return has_ended;
  });
  while (failures_.size() > spawned_host_limit) {
    failures_.pop_front();
  }
}

}  // namespace drover
