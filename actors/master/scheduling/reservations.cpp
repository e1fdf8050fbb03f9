#include "actors/master/scheduling/reservations.hpp"

namespace drover {

std::optional<Reservations::Change> Reservations::change_to(const std::vector<Placement>& wanted) {
  Change change;
  std::set<AttemptId> kept;
  for (const Placement& placement : wanted) {
    kept.insert(placement.id);
    if (!covers(placement)) {
      forget(placement.id);
      all_.emplace(placement.id, change.made.emplace_back(placement));
    }
  }
  for (const auto& [attempt, placement] : all_) {
    if (!kept.contains(attempt)) {
      change.dropped.push_back(attempt);
    }
  }
  for (const AttemptId attempt : change.dropped) {
    forget(attempt);
  }
  return change.made.empty() && change.dropped.empty() ? std::nullopt : std::optional(change);
}

void Reservations::note_committed() {
  for (const auto& [attempt, placement] : all_) {
    committed_[placement.agent].insert(attempt);
  }
}

void Reservations::adopt(const Placement& placement) {
  all_.emplace(placement.id, placement);
  committed_[placement.agent].insert(placement.id);
}

void Reservations::forget(AttemptId attempt) {
  if (const auto entry = all_.extract(attempt)) {
    std::set<AttemptId>& others = committed_[entry.mapped().agent];
    others.erase(attempt);
    if (others.empty()) {
      committed_.erase(entry.mapped().agent);
    }
  }
}

const Placement* Reservations::find(AttemptId attempt) const {
  const auto found = all_.find(attempt);
  return found == all_.end() ? nullptr : &found->second;
}

bool Reservations::covers(const Placement& placement) const {
  return committed_on(placement.agent).contains(placement.id) && *find(placement.id) == placement;
}

const std::set<AttemptId>& Reservations::committed_on(const std::string& agent) const {
  static const std::set<AttemptId> none;
  const auto found = committed_.find(agent);
  return found == committed_.end() ? none : found->second;
}

}  // namespace drover
