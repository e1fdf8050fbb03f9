// What jobs name and the master supplies: tools, mirrors and secrets.
#pragma once

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

std::vector<Route> supply_routes(const Farm& farm);
std::vector<Route> secret_routes(const Farm& farm);

}  // namespace drover::http
