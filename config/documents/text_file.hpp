// Text as editors and shells save it: UTF-8 or UTF-16, with or without a byte order mark, and with
// any system's line ends. It all comes out as UTF-8 with line feeds.
#pragma once

#include "config/documents/document.hpp"

namespace drover::document {

/// Throws Error, with the line, for bytes that are text in none of these encodings.
std::string decode_text(std::string_view bytes, const Source& source);

/// Reads and decodes the file or pipe that `source` names, or throws Error. `most_bytes` bounds
/// the decoded text, so that a file's encoding doesn't decide whether it fits.
std::string read_text_file(const Source& source, std::size_t most_bytes);

/// Throws Error if a text of `bytes` is over the limit.
void check_size(std::size_t bytes, const Source& source, std::size_t most_bytes);

}  // namespace drover::document
