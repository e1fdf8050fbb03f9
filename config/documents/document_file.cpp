#include "config/documents/document_file.hpp"

#include <boost/algorithm/string/predicate.hpp>

#include "config/documents/json_document.hpp"
#include "config/documents/text_file.hpp"
#include "config/documents/yaml_document.hpp"

namespace drover::document {
namespace {

bool names_yaml(std::string_view name) {
  return boost::iends_with(name, ".yaml") || boost::iends_with(name, ".yml");
}

}  // namespace

Value read_document_file(const Source& source, std::size_t most_bytes) {
  return parse_document(read_text_file(source, most_bytes), source, most_bytes);
}

Value parse_document(std::string_view text, const Source& source, std::size_t most_bytes) {
  return names_yaml(source.name) ? parse_yaml(text, source, most_bytes)
                                 : parse_json(text, source, most_bytes);
}

bool has_document_extension(std::string_view name) {
  return names_yaml(name) || boost::iends_with(name, ".json") || boost::iends_with(name, ".jsonc");
}

}  // namespace drover::document
