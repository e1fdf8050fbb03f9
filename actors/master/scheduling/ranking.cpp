#include "actors/master/scheduling/ranking.hpp"

#include <algorithm>

namespace drover {

void Ranking::insert(const std::string& group, const Rank& rank, AttemptId attempt) {
  change(group, [&](Entry& entry) {
    entry.rank = rank;
    entry.attempts.insert(attempt);
  });
}

void Ranking::erase(const std::string& group, AttemptId attempt) {
  change(group, [&](Entry& entry) { entry.attempts.erase(attempt); });
}

void Ranking::rerank(const std::string& group, const Rank& rank) {
  change(group, [&](Entry& entry) { entry.rank = rank; });
}

void Ranking::change(const std::string& group, const std::function<void(Entry&)>& edit) {
  Entry& entry = groups_[group];
  if (!entry.attempts.empty()) {
    order_.erase({entry.rank, *entry.attempts.begin()});
  }
  edit(entry);
  if (entry.attempts.empty()) {
    groups_.erase(group);
  } else if (entry.rank) {
    order_.emplace(Place{entry.rank, *entry.attempts.begin()}, &entry);
  }
}

std::optional<Ranking::Place> Ranking::first(const std::function<bool(AttemptId)>& fits) const {
  for (const auto& [place, entry] : order_) {
    if (const auto attempt = std::ranges::find_if(entry->attempts, std::cref(fits));
        attempt != entry->attempts.end()) {
      return Place{entry->rank, *attempt};
    }
  }
  return std::nullopt;
}

}  // namespace drover
