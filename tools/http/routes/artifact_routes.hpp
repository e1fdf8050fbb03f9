// A build's artifacts over HTTP. A stage has none until it has finished.
#pragma once

#include "actors/master/farm.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

/// The file as a download, which no browser takes for a page of the master's. `path` is decoded.
/// If several stages have it, and the request names none, it is the last one's. Blocks briefly, and
/// throws Error if the build has no such artifact.
Response artifact_response(const Farm& farm, const Request& request, const BuildRecord& build,
                           const std::string& path);

/// The routes refer to the farm, which must outlive them.
std::vector<Route> artifact_routes(const Farm& whole);

}  // namespace drover::http
