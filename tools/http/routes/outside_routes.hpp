// The routes for forges' webhooks, and for the outbox.
#pragma once

#include <vector>

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

std::vector<Route> outside_routes(const Farm& farm);

}  // namespace drover::http
