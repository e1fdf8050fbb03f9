// SHA-256 and random bytes, from OpenSSL.
#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "actors/platform/file.hpp"

struct evp_mac_ctx_st;
struct evp_md_ctx_st;

namespace drover {

class Sha256 {
 public:
  using Sum = std::array<std::uint8_t, 32>;

  Sha256();
  Sha256& add(std::string_view bytes);
  Sum finish();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

class HmacSha256 {
 public:
  explicit HmacSha256(std::string_view key);

  void add(std::string_view bytes);
  Sha256::Sum finish();

 private:
  std::unique_ptr<evp_mac_ctx_st, void (*)(evp_mac_ctx_st*)> context_;
};

Sha256::Sum sha256(std::string_view bytes);
/// Reads the file in flat memory.
Sha256::Sum sha256_of(const File& file);

/// `count` unguessable bytes, as twice as many hexadecimal digits.
std::string random_hex(std::size_t count);

}  // namespace drover
