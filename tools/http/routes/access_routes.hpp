// The routes about tokens and the audit log.
#pragma once

#include <vector>

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

/// The routes refer to the farm, which must outlive them.
std::vector<Route> access_routes(const Farm& farm);

}  // namespace drover::http
