// Numbers as drover's binary files hold them: eight little-endian bytes.
#pragma once

#include <boost/endian/conversion.hpp>
#include <cstdint>
#include <string>
#include <string_view>

namespace drover {

constexpr std::uint64_t number_size = 8;

inline std::string encode_number(std::uint64_t number) {
  std::string bytes(number_size, '\0');
  boost::endian::store_little_u64(reinterpret_cast<unsigned char*>(bytes.data()), number);
  return bytes;
}

/// Reads the first eight bytes.
inline std::uint64_t decode_number(std::string_view bytes) {
  return boost::endian::load_little_u64(reinterpret_cast<const unsigned char*>(bytes.data()));
}

}  // namespace drover
