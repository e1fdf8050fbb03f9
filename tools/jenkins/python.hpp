// The notation of `api/python`.
#pragma once

#include <string>
#include <string_view>

namespace drover::jenkins {

/// The same value as a Python literal. `json` must escape no slash, and nothing beyond ASCII.
///
/// Some clients read the literal as JSON, once they have replaced every True, False and None in it.
/// So inside a string, those words have their first letter escaped.
std::string python_literal(std::string_view json);

}  // namespace drover::jenkins
