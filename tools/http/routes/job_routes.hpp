// The routes about jobs and their earlier versions.
#pragma once

#include <vector>

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

std::vector<Route> job_routes(const Farm& farm);

}  // namespace drover::http
