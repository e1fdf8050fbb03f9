#include "actors/platform/compression.hpp"

#include <zstd.h>

#include <stdexcept>

namespace drover {
namespace {

std::size_t checked(std::size_t result) {
  if (ZSTD_isError(result) != 0) {
    throw std::runtime_error(std::string("zstd failed: ") + ZSTD_getErrorName(result));
  }
  return result;
}

}  // namespace

std::string compress(std::string_view bytes, int level) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  packed.resize(
      checked(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), level)));
  return packed;
}

std::string decompress(std::string_view packed, std::size_t limit) {
  // "Unknown" and "error" are the two largest values, so the limit refuses them as well.
  const auto size = ZSTD_getFrameContentSize(packed.data(), packed.size());
  if (size > limit) {
    throw std::runtime_error("compressed bytes are damaged or larger than allowed");
  }
  std::string bytes(size, '\0');
  bytes.resize(checked(ZSTD_decompress(bytes.data(), bytes.size(), packed.data(), packed.size())));
  return bytes;
}

}  // namespace drover
