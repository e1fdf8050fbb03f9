// The routes of Jenkins's Pipeline REST API, and those that answer a stage's question.
#pragma once

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover::jenkins {

/// The routes refer to the farm, which must outlive them.
std::vector<http::Route> pipeline_routes(const Farm& farm);

}  // namespace drover::jenkins
