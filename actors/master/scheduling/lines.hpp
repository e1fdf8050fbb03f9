// The attempts that wait for nothing but an executor, and which of them gets the next.
//
// Those of one group that make the same demand stand in a line, and only the first is ranked. A
// line that has found no free agent is tried again only on agents that have become free since. So
// the cost of a start doesn't grow with what waits.
#pragma once

#include <vector>
#include "actors/master/scheduling/executors.hpp"
#include "actors/master/scheduling/ranking.hpp"

namespace drover {

class Lines {
 public:
  explicit Lines(Executors& executors) : executors_(executors) {}
  Lines(const Lines&) = delete;
  Lines& operator=(const Lines&) = delete;

  /// A group without a rank is passed over, as a new one is.
  void rank(const std::string& group, const Ranking::Rank& rank);
  /// `demand` needs no `labels`.
  void add(AttemptId attempt, const std::string& group, Demand demand);
  /// Does nothing if it isn't here.
  void remove(AttemptId attempt);

  /// The agent may take what it didn't before.
  void note_freed(const std::string& agent) { freed_.insert(agent); }
  void note_new_labels(const Executors::Agent& agent);

  /// The first attempt that some agent takes now.
  std::optional<AttemptId> next();
  /// The order in which the first attempts would go to agents that took any.
  std::vector<AttemptId> upcoming(std::size_t count) const;
  /// Visits each line of the groups that have a rank.
  void for_each(const std::function<void(const Demand&, const std::set<AttemptId>&)>& visit) const;
  /// Null if it isn't here.
  const Demand* demand_of(AttemptId attempt) const;

 private:
  struct Line {
    Demand demand;
    std::set<AttemptId> attempts;
    Ranking* ranking = nullptr;  ///< Null while no member of the farm matches.
  };
  /// The group comes first.
  using Key = std::tuple<std::string, std::string, std::string, Digest, Needs>;
  using Map = std::map<Key, Line>;

  /// Takes the line out of its ranking, calls `edit`, and puts it into `ranking`.
  void refile(
      Map::value_type& entry, Ranking* ranking, const std::function<void()>& edit = [] {});
  std::optional<Ranking::Place> first_for_freed_agents();

  Executors& executors_;
  std::map<std::string, Ranking::Rank> ranks_;
  Map lines_;
  std::map<AttemptId, Map::iterator> attempts_;
  Ranking untried_;
  Ranking tried_;                ///< No agent that was free then takes them.
  std::set<std::string> freed_;  ///< The agents that may have become free since.
};

}  // namespace drover
