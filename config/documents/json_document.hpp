// JSON as editors save it: comments, trailing commas, a byte order mark and CRLF are fine.
#pragma once

#include "config/documents/document.hpp"

namespace drover::document {

/// Throws Error for bad syntax, a repeated key, or a text longer than `most_bytes`.
Value parse_json(std::string_view text, const Source& source, std::size_t most_bytes);

}  // namespace drover::document
