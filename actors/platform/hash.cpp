#include "actors/platform/hash.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <stdexcept>
#include <vector>

namespace drover {

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit_ex(context_.get(), EVP_sha256(), nullptr) != 1) {
    throw std::runtime_error("OpenSSL offers no SHA-256");
  }
}

Sha256& Sha256::add(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
  return *this;
}

Sha256::Sum Sha256::finish() {
  Sum sum{};
  EVP_DigestFinal_ex(context_.get(), sum.data(), nullptr);
  return sum;
}

Sha256::Sum sha256(std::string_view bytes) { return Sha256().add(bytes).finish(); }

Sha256::Sum sha256_of(const File& file) {
  constexpr std::size_t block_size = 65536;
  Sha256 hash;
  for (std::uint64_t offset = 0;; offset += block_size) {
    const std::string block = file.read_at(offset, block_size);
    hash.add(block);
    if (block.size() < block_size) {
      return hash.finish();
    }
  }
}

std::string random_hex(std::size_t count) {
  std::vector<unsigned char> bytes(count);
  if (RAND_bytes(bytes.data(), static_cast<int>(count)) != 1) {
    throw std::runtime_error("the system offers no random numbers");
  }
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace drover
