// The strong types that name builds, attempts, places in a log, contents and moments.
#pragma once

#include <array>
#include <chrono>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "messages/wire.hpp"

namespace drover {

/// Unique on a master for all time. Users say a job's name and a build's number instead.
enum class BuildId : std::uint64_t {};
constexpr std::uint64_t to_number(BuildId id) { return static_cast<std::uint64_t>(id); }

/// Names one run of a stage on one agent. It is what the scheduler places, and an agent holds.
enum class AttemptId : std::uint64_t {};

constexpr std::uint64_t to_number(AttemptId id) { return static_cast<std::uint64_t>(id); }

/// A position in a log. The distance between two is a plain count of bytes.
enum class ByteOffset : std::uint64_t {};
constexpr std::uint64_t to_number(ByteOffset offset) { return static_cast<std::uint64_t>(offset); }
constexpr ByteOffset operator+(ByteOffset offset, std::uint64_t count) {
  return ByteOffset{to_number(offset) + count};
}
constexpr ByteOffset& operator+=(ByteOffset& offset, std::uint64_t count) {
  return offset = offset + count;
}
constexpr std::uint64_t operator-(ByteOffset later, ByteOffset earlier) {
  return to_number(later) - to_number(earlier);
}

constexpr std::uint64_t kibibyte = 1024;
constexpr std::uint64_t mebibyte = 1024 * kibibyte;
constexpr std::uint64_t gibibyte = 1024 * mebibyte;

/// A SHA-256 sum.
struct Digest {
  std::array<std::uint8_t, 32> bytes{};

  /// Takes exactly 64 lower-case hexadecimal digits.
  static std::optional<Digest> from_hex(std::string_view text);
  std::string hex() const;
  auto operator<=>(const Digest&) const = default;
  DROVER_WIRE(Digest, bytes)
};

using Duration = std::chrono::milliseconds;

/// A moment on one machine's calendar clock. It is shown, and never compared with another's.
using Timestamp = std::chrono::sys_time<Duration>;
Timestamp wall_clock();

}  // namespace drover
