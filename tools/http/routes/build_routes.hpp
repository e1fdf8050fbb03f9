// The routes that start, list and steer builds.
#pragma once

#include <vector>

#include "actors/master/farm.hpp"
#include "config/limits.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

/// For a body that holds a definition, and perhaps parameters besides.
constexpr std::uint64_t definition_limit = 2 * limits::definition_bytes;

/// The build that the path's {job} and {number} name. Throws Error.
BuildRecord build_in(const Farm& farm, const Request& request);
/// Throws Error unless `text` defines the path's {job}.
Job definition_for(const Request& request, const std::string& text);
/// Whether the query has NAME=1.
bool switch_in(const Request& request, const std::string& name);

/// The routes refer to the farm, which must outlive them.
std::vector<Route> build_routes(const Farm& farm);

}  // namespace drover::http
