#include "actors/master/context.hpp"

#include "actors/master/graph/graphs.hpp"
#include "actors/master/store/database.hpp"
#include "actors/master/store/queries.hpp"

namespace drover {

std::shared_ptr<const Graph> MasterContext::graph_of(const BuildRecord& build) const {
  return graphs->get(build.definition,
                     [&] { return database.read(store::GetDefinition{build.definition}); });
}

}  // namespace drover
