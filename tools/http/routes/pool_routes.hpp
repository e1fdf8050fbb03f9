// The routes for pools.
#pragma once

#include <vector>

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

std::vector<Route> pool_routes(const Farm& farm);

}  // namespace drover::http
