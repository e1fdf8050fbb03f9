// drover's own API: one table that gives each route its role, its lane and its call on the Farm.
#pragma once

#include <vector>

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

/// The routes refer to the farm, which must outlive them.
std::vector<Route> api_routes(const Farm& farm);

}  // namespace drover::http
