// One YAML document. A scalar keeps its spelling, so `no` and `1.10` are text to whoever asks for
// text. The command line and the master read YAML, but the keeper must not come to need this file's
// library.
#pragma once

#include "config/documents/document.hpp"

namespace drover::document {

/// Takes decoded text (config/documents/text_file.hpp). Throws Error for bad syntax, a repeated
/// key, a tag, or a text that is longer than `most_bytes` once its aliases are written out. A text
/// with nothing but comments is null.
Value parse_yaml(std::string_view text, const Source& source, std::size_t most_bytes);

}  // namespace drover::document
