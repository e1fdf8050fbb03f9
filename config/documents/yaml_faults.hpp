// What is wrong with a text as YAML, in words that tell its author what to change.
#pragma once

#include <yaml.h>

#include "config/documents/document.hpp"

namespace drover::document {

constexpr std::string_view stray_tag =
    "YAML takes a leading ! for a tag; if this is text, put all of it in quotes";
constexpr std::string_view stray_alias =
    "not valid YAML: a leading * makes an alias, and there is no such anchor; put a pattern in "
    "quotes";

/// Throws Error for what the library would misread without a word, or be slow over.
void refuse_yaml_traps(std::string_view text, const Source& source);

/// Throws the Error of a parser that has failed on `text`.
[[noreturn]] void refuse_yaml_syntax(const yaml_parser_t& parser, std::string_view text,
                                     const Source& source);

}  // namespace drover::document
