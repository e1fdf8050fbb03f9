#include "tools/http/message.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <cctype>
#include <charconv>

#include "config/wording.hpp"

namespace drover::http {

bool IgnoringCase::operator()(const std::string& left, const std::string& right) const {
  return ::strcasecmp(left.c_str(), right.c_str()) < 0;
}

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const char character : text) {
    const auto byte = static_cast<unsigned char>(character);
    if (std::isalnum(byte) != 0 || std::string_view("-._~").find(character) != std::string::npos) {
      encoded += character;
    } else {
      encoded += fmt::format("%{:02X}", byte);
    }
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

std::uint64_t parse_number(std::string_view what, std::string_view text) {
  std::int64_t number = 0;  // Signed, because offsets in files and numbers in the store are.
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc{} || end != text.end() || text.starts_with('-')) {
    throw Error(Error::Kind::invalid,
                fmt::format("{} must be a whole number, not {}", what, wording::quote(text)));
  }
  return static_cast<std::uint64_t>(number);
}

}  // namespace drover::http
