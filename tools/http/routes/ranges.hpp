// Answers with bytes that never change, or with the one range of them that a client asks for.
#pragma once

#include "tools/http/message.hpp"

namespace drover::http {

/// `headers` must have an ETag. `open` gives the bytes from an offset on.
Response ranged_response(const Request& request, Headers headers, std::uint64_t size,
                         const std::function<std::shared_ptr<Stream>(std::uint64_t from)>& open);

}  // namespace drover::http
