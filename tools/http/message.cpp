#include "tools/http/message.hpp"

#include <fmt/core.h>
#include <strings.h>

#include <charconv>

#include "config/wording.hpp"

namespace drover::http {

bool IgnoringCase::operator()(const std::string& left, const std::string& right) const {
  return ::strcasecmp(left.c_str(), right.c_str()) < 0;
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
