#include "actors/platform/hash.hpp"

#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/rand.h>

#include <stdexcept>
#include <vector>

#include "actors/platform/checksums.hpp"

namespace drover {
namespace {

void for_each_block(const File& file, const auto& take) {
  constexpr std::size_t block_size = 65536;
  for (std::uint64_t offset = 0;; offset += block_size) {
    const std::string block = file.read_at(offset, block_size);
    take(block);
    if (block.size() < block_size) {
      return;
    }
  }
}

}  // namespace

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

HmacSha256::HmacSha256(std::string_view key) : context_(nullptr, EVP_MAC_CTX_free) {
  const std::unique_ptr<EVP_MAC, void (*)(EVP_MAC*)> mac(EVP_MAC_fetch(nullptr, "HMAC", nullptr),
                                                         EVP_MAC_free);
  context_.reset(mac ? EVP_MAC_CTX_new(mac.get()) : nullptr);
  std::string digest = "SHA256";
  const std::array settings{OSSL_PARAM_construct_utf8_string("digest", digest.data(), 0),
                            OSSL_PARAM_construct_end()};
  if (!context_ || EVP_MAC_init(context_.get(), reinterpret_cast<const unsigned char*>(key.data()),
                                key.size(), settings.data()) != 1) {
    throw std::runtime_error("OpenSSL offers no HMAC");
  }
}

void HmacSha256::add(std::string_view bytes) {
  EVP_MAC_update(context_.get(), reinterpret_cast<const unsigned char*>(bytes.data()),
                 bytes.size());
}

Sha256::Sum HmacSha256::finish() {
  Sha256::Sum sum{};
  std::size_t size = 0;
  EVP_MAC_final(context_.get(), sum.data(), &size, sum.size());
  return sum;
}

Sha256::Sum sha256(std::string_view bytes) { return Sha256().add(bytes).finish(); }

Sha256::Sum sha256_of(const File& file) {
  Sha256 hash;
  for_each_block(file, [&](std::string_view block) { hash.add(block); });
  return hash.finish();
}

std::string checksum_of(const File& file, const char* kind) {
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                   EVP_MD_CTX_free);
  if (!context || EVP_DigestInit_ex(context.get(), EVP_get_digestbyname(kind), nullptr) != 1) {
    throw std::runtime_error(std::string("OpenSSL offers no ") + kind);
  }
  for_each_block(file, [&](std::string_view block) {
    EVP_DigestUpdate(context.get(), block.data(), block.size());
  });
  std::vector<unsigned char> sum(static_cast<std::size_t>(EVP_MD_CTX_get_size(context.get())));
  EVP_DigestFinal_ex(context.get(), sum.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(sum, ""));
}

std::string random_hex(std::size_t count) {
  std::vector<unsigned char> bytes(count);
  if (RAND_bytes(bytes.data(), static_cast<int>(count)) != 1) {
    throw std::runtime_error("the system offers no random numbers");
  }
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace drover
