// Uploads of jars and of tools' files.
#pragma once

#include "tools/http/router.hpp"

namespace drover {
class BlobStore;
}

namespace drover::http {

std::vector<Route> blob_routes(BlobStore& store);

/// Throws Error unless the text is a digest.
Digest digest_in(const std::string& text);

}  // namespace drover::http
