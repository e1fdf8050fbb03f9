#include "config/percent.hpp"

#include <fmt/core.h>

#include <cctype>
#include <charconv>

#include "messages/result.hpp"

namespace drover {

std::string percent_encode(std::string_view text, std::string_view spared) {
  std::string encoded;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    const bool is_plain = std::isalnum(byte) != 0 ||
                          std::string_view("-._~").find(character) != std::string_view::npos ||
                          spared.find(character) != std::string_view::npos;
    encoded += is_plain ? std::string{character} : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t index = 0; index < text.size(); ++index) {
    if (text[index] != '%') {
      decoded += text[index];
      continue;
    }
    const std::string_view digits = text.substr(index + 1, 2);
    unsigned char byte = 0;
    if (digits.size() != 2 ||
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) {
      throw Error(Error::Kind::invalid,
                  "the URL has a % without two hexadecimal digits; write a % itself as %25");
    }
    decoded += static_cast<char>(byte);
    index += 2;
  }
  return decoded;
}

}  // namespace drover
