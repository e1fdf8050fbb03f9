// Queued attempts in the order in which they deserve to start: by their group's rank, and then
// oldest first. A change of a group's rank costs the same however many attempts it has here.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "messages/ids.hpp"

namespace drover {

class Ranking {
 public:
  /// The least goes first. A group that has none is passed over.
  using Rank = std::optional<std::tuple<int, std::uint32_t, std::uint64_t, bool>>;
  using Place = std::pair<Rank, AttemptId>;

  void insert(const std::string& group, const Rank& rank, AttemptId attempt);
  void erase(const std::string& group, AttemptId attempt);
  void rerank(const std::string& group, const Rank& rank);

  std::optional<Place> first(const std::function<bool(AttemptId)>& fits) const;

 private:
  struct Entry {
    Rank rank;
    std::set<AttemptId> attempts;
  };

  void change(const std::string& group, const std::function<void(Entry&)>& edit);

  std::map<std::string, Entry> groups_;
  std::map<Place, const Entry*> order_;  ///< By the place of each group's oldest attempt.
};

}  // namespace drover
