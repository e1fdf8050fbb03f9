// A browser streams to disk only what it navigates to, and a navigation can't carry a token.
// So the page trades one GET request for a ticket: a URL that works once, within a minute.
#pragma once

#include "tools/http/router.hpp"

namespace drover::web {

/// Tickets are for the routes that `api` has now. It checks the token again when one is used.
std::vector<http::Route> download_routes(http::Router api);

}  // namespace drover::web
