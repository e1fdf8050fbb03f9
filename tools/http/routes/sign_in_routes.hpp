// Signing in with OpenID Connect, and out again. A session is a token like any other.
#pragma once

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover {
class Provider;
}

namespace drover::http {

/// `provider` is null if the master has none.
std::vector<Route> sign_in_routes(const Farm& farm, const std::shared_ptr<Provider>& provider);

}  // namespace drover::http
