#include "actors/node/directory.hpp"

namespace drover {

void Directory::add(const ActorStatus& identity, AnyActor actor) {
  const std::lock_guard lock(mutex_);
  auto [place, is_new] = entries_.try_emplace(identity.id, Entry{.status = identity});
  if (!is_new && !place->second.actor) {
    ++place->second.status.restarts;
  }
  place->second.actor = std::move(actor);
  crashed_.erase(identity.id);
}

void Directory::remove(const std::string& id, caf::actor_id actor, const std::string& crash) {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end() || !found->second.actor || found->second.actor.id() != actor) {
    return;  // A successor has taken the id.
  }
  if (crash.empty()) {
    entries_.erase(found);
  } else {
    found->second.actor = nullptr;
    found->second.status.last_crash = crash;
    crashed_.insert(id);
  }
  std::erase_if(crashed_, [&](const std::string& child) {
    return entries_.at(child).status.parent == id && entries_.erase(child) > 0;
  });
}

std::vector<Directory::Entry> Directory::entries() const {
  const std::lock_guard lock(mutex_);
  std::vector<Entry> all;
  all.reserve(entries_.size());
  for (const auto& [id, entry] : entries_) {
    all.push_back(entry);
  }
  return all;
}

Directory::Entry Directory::entry(const std::string& id) const {
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(id);
  return found == entries_.end() ? Entry{} : found->second;
}

std::string actor_id(const std::string& node, const std::string& kind, const std::string& name) {
  return node + "/" + kind + (name.empty() ? "" : "/" + name);
}

}  // namespace drover
