// The routes that read a build's log: its bytes, its last lines, and the lines that match.
#pragma once

#include <vector>

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

std::vector<Route> log_routes(const Farm& farm);

}  // namespace drover::http
