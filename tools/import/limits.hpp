// docs/limits.md lists the same figures for users.
#pragma once

#include "config/limits.hpp"

namespace drover::limits {

constexpr std::size_t import_bytes = mebibyte;
/// Of brackets, strings, elements or folders.
constexpr std::size_t import_depth = 64;
constexpr std::size_t import_expression_tokens = 200;
/// Or parameters.
constexpr std::size_t import_variables = 1000;
/// All the text that the translation makes on its way.
constexpr std::size_t import_result_bytes = 32 * mebibyte;

}  // namespace drover::limits
