// The API's routes for spawning agents.
#pragma once

#include <vector>

#include "actors/master/spawn/fleet.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

/// The routes refer to the fleet, which must outlive them.
std::vector<Route> spawn_routes(Fleet& fleet);

}  // namespace drover::http
