// The routes about jobs, jars, agents and the farm as a whole. Like each of its neighbours, it is a
// table that gives a route its role, its lane and its call on the Farm.
#pragma once

#include <vector>

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

/// The routes refer to the farm, which must outlive them.
std::vector<Route> api_routes(const Farm& farm);
/// Tells an agent, before it enrols, where it would have to connect.
Route cluster_route(const std::string& address);

}  // namespace drover::http
