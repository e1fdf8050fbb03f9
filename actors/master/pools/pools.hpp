// What an operator can do with pools. The calls block, and throw Error.
#pragma once

#include "actors/master/sight.hpp"
#include "messages/pool.hpp"
#include "messages/status.hpp"

namespace drover {

struct MasterContext;

class Pools {
 public:
  Pools(const MasterContext& context, const Sight& sight) : context_(context), sight_(sight) {}

  std::vector<PoolContents> list() const;
  /// Empty if its actor doesn't answer.
  ActorStatus status_of(const std::string& name) const;
  /// With `keeps_teams`, a pool that is there already stays reserved as it was.
  void put(const PoolRecord& pool, bool keeps_teams) const;
  /// Its agents finish their builds, and are then stopped.
  void remove(const std::string& name) const;

 private:
  const MasterContext& context_;
  const Sight& sight_;
};

}  // namespace drover
