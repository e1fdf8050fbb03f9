// The routes for secrets.
#pragma once

#include "actors/master/secrets.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

std::vector<Route> secret_routes(const Secrets& secrets);

}  // namespace drover::http
