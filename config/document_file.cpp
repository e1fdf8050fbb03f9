#include "config/document_file.hpp"

#include "config/json_document.hpp"
#include "config/text_file.hpp"

namespace drover::document {

Value read_document_file(const Source& source, std::size_t most_bytes) {
  return parse_json(read_text_file(source, most_bytes), source, most_bytes);
}

}  // namespace drover::document
