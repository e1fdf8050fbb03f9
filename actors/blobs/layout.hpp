// How a blob lies in an agent's cache. Keepers and JVMs read these files, and outlive the agent
// that started them, so this is a stable format: version 1. Numbers in records are big-endian, as
// Java reads them.
#pragma once

#include <cstdint>
#include <ctime>
#include <string>
#include <string_view>
#include <vector>

namespace drover::layout {

// In a blob's folder.
constexpr auto data = "data";        ///< The blob, with holes until it has arrived.
constexpr auto journal = "journal";  ///< Records of the bytes in `data`; each tag is their CRC-32.
constexpr auto whole = "whole";      ///< Exists once `data` has had the right digest.

/// Every whole blob has this time. A write shows by changing it, and a class-data-sharing archive
/// is void once a jar's changes.
constexpr std::time_t blob_time = 1'577'836'800;

struct Record {
  static constexpr std::size_t size = 16;

  std::uint64_t offset = 0;
  std::uint32_t length = 0;  ///< In a request, 0 asks for the whole jar.
  std::uint32_t tag = 0;

  std::string encode() const {
    return big_endian(offset) + big_endian(std::uint64_t{length} << 32 | tag);
  }

  /// Leaves out a last record that was cut short.
  static std::vector<Record> decode_all(std::string_view bytes) {
    std::vector<Record> records;
    for (; bytes.size() >= size; bytes.remove_prefix(size)) {
      records.push_back({number(bytes.substr(0, 8)),
                         static_cast<std::uint32_t>(number(bytes.substr(8, 4))),
                         static_cast<std::uint32_t>(number(bytes.substr(12, 4)))});
    }
    return records;
  }

 private:
  static std::string big_endian(std::uint64_t value) {
    std::string bytes;
    for (int shift = 56; shift >= 0; shift -= 8) {
      bytes += static_cast<char>(value >> shift);
    }
    return bytes;
  }

  static std::uint64_t number(std::string_view bytes) {
    std::uint64_t value = 0;
    for (const char byte : bytes) {
      value = value << 8 | static_cast<std::uint8_t>(byte);
    }
    return value;
  }
};

}  // namespace drover::layout
