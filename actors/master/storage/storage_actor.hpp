// The storage actor looks after a master's bucket: it sees that it answers, bounds the cache,
// deletes what retention has dropped, and sweeps what a crash has left.
#pragma once

#include "actors/master/context.hpp"
#include "actors/master/store/values.hpp"
#include "actors/node/actor.hpp"

namespace drover {

/// Their deletion is committed. So a master that has lost the lease never gets this far.
struct DeleteStreams {
  std::vector<ExpiredBuild> builds;
};

using StorageActor = Interface<Takes<DeleteStreams>>;

StorageActor spawn_storage(const Place& place, const MasterContext& context);

}  // namespace drover
