// What one caller may see and touch. All that differs between a team's token and the farm's is
// decided here, but for what a job's definition may hold: see store/team_rules.hpp.
//
// To a team's token, what belongs to others doesn't exist. The calls block briefly.
#pragma once

#include <functional>
#include "messages/farm.hpp"
#include "messages/status.hpp"

namespace drover {

class Database;

class Sight {
 public:
  /// Of the whole farm.
  explicit Sight(Database& database) : database_(database) {}
  /// Throws a refusal unless the caller has the role somewhere.
  Sight(Database& database, const TokenRecord& caller, Role role);

  const Teams& teams() const { return teams_; }

  /// These throw a refusal. `deed` is "a cache", for example.
  void require_whole_farm(std::string_view deed) const;
  void require_job(const std::string& name) const;
  /// The team that a new job or secret gets: the given one, or else the caller's only one.
  std::string own_team(const std::string& given) const;
  /// The same, but a job that names none stays in the team that it is in.
  std::string team_for(const Job& job) const;
  /// Nobody makes a token that reaches further than their own.
  void require_token(const TokenRecord& token) const;

  bool sees(const TokenRecord& token) const;
  /// Of agents, pools or mirrors: those that its teams may use, without the names of other teams.
  template <class Thing, class Owners>
  std::vector<Thing> shared(std::vector<Thing> things, Owners owners) const {
    std::vector<Thing> kept;
    for (Thing& thing : things) {
      if (shares(std::invoke(owners, thing))) {
        kept.push_back(std::move(thing));
      }
    }
    return kept;
  }
  /// Only those of its jobs are left. One whose parent is not has none.
  std::vector<ActorStatus> among(std::vector<ActorStatus> actors) const;
  FarmStatus of(FarmStatus status) const;

 private:
  bool shares(Teams& owners) const;

  Database& database_;
  Teams teams_;    ///< Where it has the role.
  Teams visible_;  ///< Where it has any. More only for a person in several groups.
};

}  // namespace drover
