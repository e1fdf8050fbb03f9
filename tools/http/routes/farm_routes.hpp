// The routes about agents and the farm as a whole. Like each of its neighbours, it is a
// table that gives a route its role, its threads and its call on the Farm.
#pragma once

#include <vector>

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

/// The routes refer to the farm, which must outlive them.
std::vector<Route> farm_routes(const Farm& farm);
/// They tell an agent where to connect: before it enrols, and when it has lost its master.
std::vector<Route> cluster_routes(const std::string& address, const Digest& authority);

}  // namespace drover::http
