// The routes of the web page. Its files hold nothing of the farm, so they need no token.
#pragma once

#include "tools/http/router.hpp"

namespace drover::web {

/// Add these last: /job/JOB/N would hide any other route of that shape.
std::vector<http::Route> page_routes();

}  // namespace drover::web
