// Jenkins's HTTP API: the same calls on the Farm as our own API makes, under the same roles.
#pragma once

#include <vector>

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover::jenkins {

/// `url` is the master's, as others know it. The routes refer to the farm, which must outlive them.
std::vector<http::Route> routes(const Farm& farm, const std::string& url);

}  // namespace drover::jenkins
