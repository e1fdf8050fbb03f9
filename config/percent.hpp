// Text inside a URL, where %XX stands for a byte.
#pragma once

#include <string>
#include <string_view>

namespace drover {

/// Leaves letters, digits, -._~ and those in `spared` as they are.
std::string percent_encode(std::string_view text, std::string_view spared = "");
/// Throws Error for a % without two hexadecimal digits.
std::string percent_decode(std::string_view text);

}  // namespace drover
