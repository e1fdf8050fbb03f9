// The routes for the masters that share a farm.
#pragma once

#include <vector>

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

std::vector<Route> master_routes(const Farm& farm);

}  // namespace drover::http
