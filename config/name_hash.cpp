#include "config/name_hash.hpp"

#include <openssl/evp.h>

#include <array>
#include <bit>

#include "messages/result.hpp"

namespace drover {
namespace {

// The Java platform's specification fixes these, and the way in which a bound is applied.
constexpr std::uint64_t multiplier = 0x5DEECE66D;
constexpr std::uint64_t increment = 11;
constexpr std::uint64_t span = std::uint64_t{1} << 31;

}  // namespace

NameHash::NameHash(std::string_view name) {
  std::array<unsigned char, 16> sum{};
  if (EVP_Digest(name.data(), name.size(), sum.data(), nullptr, EVP_md5(), nullptr) != 1) {
    throw Error(Error::Kind::unavailable, "a schedule needs MD5, which OpenSSL has turned off");
  }
  for (std::size_t index = 0; index < 8; ++index) {
    state_ = state_ << 8 | static_cast<std::uint64_t>(sum.at(index) ^ sum.at(index + 8));
  }
  state_ ^= multiplier;
}

unsigned NameHash::next_below(unsigned bound) {
  std::uint64_t bits = next_31_bits();
  if (std::has_single_bit(bound)) {
    return static_cast<unsigned>(bits * bound / span);
  }
  while (bits >= span - span % bound) {
    bits = next_31_bits();
  }
  return static_cast<unsigned>(bits % bound);
}

std::uint64_t NameHash::next_31_bits() {
  state_ = state_ * multiplier + increment;
  return (state_ >> 17) % span;
}

}  // namespace drover
