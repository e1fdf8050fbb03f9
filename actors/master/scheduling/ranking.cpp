#include "actors/master/scheduling/ranking.hpp"

#include <algorithm>

namespace drover {

void Ranking::insert(const std::string& job, const Rank& rank, BuildId build) {
  change(job, [&](Entry& entry) {
    entry.rank = rank;
    entry.builds.insert(build);
  });
}

void Ranking::erase(const std::string& job, BuildId build) {
  change(job, [&](Entry& entry) { entry.builds.erase(build); });
}

void Ranking::rerank(const std::string& job, const Rank& rank) {
  change(job, [&](Entry& entry) { entry.rank = rank; });
}

void Ranking::change(const std::string& job, const std::function<void(Entry&)>& edit) {
  Entry& entry = jobs_[job];
  if (!entry.builds.empty()) {
    order_.erase({entry.rank, *entry.builds.begin()});
  }
  edit(entry);
  if (entry.builds.empty()) {
    jobs_.erase(job);
  } else if (entry.rank) {
    order_.emplace(Place{entry.rank, *entry.builds.begin()}, &entry);
  }
}

std::optional<Ranking::Place> Ranking::first(const std::function<bool(BuildId)>& fits) const {
  for (const auto& [place, entry] : order_) {
    if (const auto build = std::ranges::find_if(entry->builds, fits);
        build != entry->builds.end()) {
      return Place{entry->rank, *build};
    }
  }
  return std::nullopt;
}

}  // namespace drover
