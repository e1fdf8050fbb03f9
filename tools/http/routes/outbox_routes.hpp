// The routes for statuses and notifications that wait.
#pragma once

#include <vector>

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

std::vector<Route> outbox_routes(const Farm& farm);

}  // namespace drover::http
