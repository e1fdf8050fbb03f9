#include "messages/ids.hpp"

#include <fmt/format.h>

#include <charconv>

namespace drover {

std::optional<Digest> Digest::from_hex(std::string_view text) {
  Digest digest;
  if (text.size() != 2 * digest.bytes.size() ||
      text.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
    return std::nullopt;
  }
  for (auto& byte : digest.bytes) {
    std::from_chars(text.begin(), text.begin() + 2, byte, 16);
    text.remove_prefix(2);
  }
  return digest;
}

std::string Digest::hex() const { return fmt::format("{:02x}", fmt::join(bytes, "")); }

Timestamp wall_clock() {
  return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}

}  // namespace drover
