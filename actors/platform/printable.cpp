// Apart from the rest of diagnostics, so that the keeper needs no logging library.
#include "actors/platform/diagnostics.hpp"

namespace drover {

std::string printable(std::string_view text) {
  const auto byte = [&](std::size_t index) { return static_cast<unsigned char>(text[index]); };
  std::string safe;
  for (std::size_t index = 0; index < text.size(); ++index) {
    // U+0080 to U+009F are controls too.
    const bool is_c1 =
        byte(index) == 0xc2 && index + 1 < text.size() && (byte(index + 1) & 0xe0) == 0x80;
    index += is_c1 ? 1 : 0;
    safe += is_c1 || byte(index) < 0x20 || byte(index) == 0x7f ? '?' : text[index];
  }
  return safe;
}

}  // namespace drover
