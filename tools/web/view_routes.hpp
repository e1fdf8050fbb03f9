// Shows a build's artifacts as pages, such as Javadoc or a coverage report. A build wrote them, so
// they run in a sandbox, with no origin and so no way to the token.
#pragma once

#include <vector>

#include "tools/http/router.hpp"

namespace drover::web {

/// `api` must have the routes for artifacts.
std::vector<http::Route> view_routes(http::Router api);

}  // namespace drover::web
