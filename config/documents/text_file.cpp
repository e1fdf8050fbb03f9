#include "config/documents/text_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/locale/utf.hpp>
#include <cstdio>
#include <memory>
#include <system_error>

#include "config/units.hpp"
#include "config/wording.hpp"

namespace drover::document {
namespace {

namespace utf = boost::locale::utf;

constexpr utf::code_point byte_order_mark = 0xfeff;
/// The most bytes that become one: a CRLF in UTF-16.
constexpr std::size_t widest_spelling = 4;

template <class Unit>
std::string decode(std::basic_string_view<Unit> units, const Source& source) {
  std::string text;
  utf::code_point previous = 0;
  for (auto next = units.begin(); next != units.end();) {
    const utf::code_point code = utf::utf_traits<Unit>::decode(next, units.end());
    if (code == utf::illegal || code == utf::incomplete || code == 0) {
      source.refuse(static_cast<std::size_t>(std::ranges::count(text, '\n')) + 1,
                    fmt::format("there is {}; save the file as UTF-8 text",
                                code == 0 ? "a NUL byte" : "a character in an unknown encoding"));
    }
    const bool is_dropped =
        (code == byte_order_mark && text.empty()) || (code == '\n' && previous == '\r');
    if (!is_dropped) {
      utf::utf_traits<char>::encode(code == '\r' ? '\n' : code, std::back_inserter(text));
    }
    previous = code;
  }
  return text;
}

/// `high` is the place of the high byte in each pair. A last byte alone becomes half a character.
std::u16string utf16_units(std::string_view bytes, std::size_t high) {
  std::u16string units;
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    units += static_cast<char16_t>(static_cast<unsigned char>(bytes[high]) << 8U |
                                   static_cast<unsigned char>(bytes[1 - high]));
  }
  return units.append(bytes.size(), char16_t{0xd800});
}

[[noreturn]] void refuse_reading(const Source& source) {
  const std::string reason = std::generic_category().message(errno);
  throw Error(Error::Kind::invalid,
              fmt::format("can't read {}: {}", wording::escape(source.name), reason));
}

}  // namespace

std::string decode_text(std::string_view bytes, const Source& source) {
  // YAML's rule, in section 5.2: a text opens with a byte order mark or with an ASCII character.
  if (bytes.starts_with("\xfe\xff") || (bytes.size() >= 2 && bytes[0] == '\0')) {
    return decode<char16_t>(utf16_units(bytes, 0), source);
  }
  if (bytes.starts_with("\xff\xfe") || (bytes.size() >= 2 && bytes[1] == '\0')) {
    return decode<char16_t>(utf16_units(bytes, 1), source);
  }
  return decode(bytes, source);
}

std::string read_text_file(const Source& source, std::size_t most_bytes) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(source.name.c_str(), "re"),
                                                             std::fclose);
  if (!file) {
    refuse_reading(source);
  }
  std::string bytes;
  std::array<char, 4 * kibibyte> block{};
  while (std::feof(file.get()) == 0) {
    bytes.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (std::ferror(file.get()) != 0) {
      refuse_reading(source);
    }
    check_size(bytes.size() / widest_spelling, source, most_bytes);
  }
  std::string text = decode_text(bytes, source);
  check_size(text.size(), source, most_bytes);
  return text;
}

void check_size(std::size_t bytes, const Source& source, std::size_t most_bytes) {
  if (bytes > most_bytes) {
    throw Error(Error::Kind::too_large,
                fmt::format("{} is larger than the limit of {}", wording::escape(source.name),
                            describe_size(most_bytes)));
  }
}

}  // namespace drover::document
