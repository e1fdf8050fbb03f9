// A job file or a settings file, in whichever syntax and encoding its author's editor saved it.
#pragma once

#include "config/documents/document.hpp"

namespace drover::document {

/// Reads the file or pipe that `source` names: as YAML if the name ends in .yaml or .yml, and as
/// JSON otherwise. Throws Error if it is unreadable, wrong, or longer than `most_bytes`.
Value read_document_file(const Source& source, std::size_t most_bytes);
/// The same for text that is read and decoded already.
Value parse_document(std::string_view text, const Source& source, std::size_t most_bytes);

bool has_document_extension(std::string_view name);

}  // namespace drover::document
