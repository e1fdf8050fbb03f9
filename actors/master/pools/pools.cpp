#include "actors/master/pools/pools.hpp"

#include "actors/master/farm_calls.hpp"
#include "actors/master/store/pool_requests.hpp"

namespace drover {

using namespace farm_calls;

std::vector<PoolContents> Pools::list() const {
  return sight_.shared(context_.database.read(store::ListPools{}),
                       [](PoolContents& one) -> Teams& { return one.pool.teams; });
}

ActorStatus Pools::status_of(const std::string& name) const {
  return try_call<ActorStatus>(find<AnyActor>(context_, "pool", name), GetStatus{}, read_patience)
      .value_or(ActorStatus());
}

void Pools::put(const PoolRecord& pool) const {
  commit(context_, store::PutPool{pool});
  if (const auto supervisor = find<PoolsActor>(context_, "pools")) {
    caf::anon_send(supervisor, LookForPools{});
  }
}

void Pools::remove(const std::string& name) const { commit(context_, store::RemovePool{name}); }

}  // namespace drover
