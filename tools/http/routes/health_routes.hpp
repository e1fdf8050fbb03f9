// The routes that tell how a farm is doing: its activity, the doctor's findings and its metrics.
#pragma once

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover {
class Provider;
}

namespace drover::http {

std::vector<Route> health_routes(const Farm& whole, const fs::path& home,
                                 const std::shared_ptr<Provider>& provider);

}  // namespace drover::http
