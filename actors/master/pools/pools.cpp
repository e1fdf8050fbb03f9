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
  return status_of_actor(context_, "pool", name);
}

void Pools::put(const PoolRecord& pool, bool keeps_teams) const {
  commit(context_, store::PutPool{pool, keeps_teams});
}

void Pools::remove(const std::string& name) const { commit(context_, store::RemovePool{name}); }

}  // namespace drover
