// A spool is a folder of segments, each named for the offset at which it starts. START.bytes holds
// a header and then the log's bytes; START.times holds their time marks. The keeper appends to the
// last segment and the shipper deletes from the front, never the last. Nothing is synced.
//
// A keeper outlives an upgrade of its agent, so later programs must go on reading this version.
#pragma once

#include <algorithm>
#include <charconv>

#include "actors/streams/disk.hpp"
#include "messages/ids.hpp"

namespace drover::spool {

constexpr std::string_view format = "DRVSPOL1";
constexpr std::uint64_t header_size = 48;

/// The format, and then the boot during which the segment was written.
inline std::string header(const std::string& boot) {
  std::string bytes = std::string(format) + boot;
  bytes.resize(header_size, ' ');
  return bytes;
}

inline fs::path bytes_file(const fs::path& folder, ByteOffset start) {
  return folder / (std::to_string(to_number(start)) + ".bytes");
}

inline fs::path times_file(const fs::path& folder, ByteOffset start) {
  return folder / (std::to_string(to_number(start)) + ".times");
}

/// Where the earliest segment starts, if there is any.
inline std::optional<ByteOffset> first_segment(Disk& disk, const fs::path& folder) {
  std::optional<ByteOffset> first;
  for (const std::string& name : disk.list(folder)) {
    std::uint64_t start = 0;
    const auto [rest, failure] = std::from_chars(name.data(), name.data() + name.size(), start);
    if (failure == std::errc{} && std::string_view(rest) == ".bytes") {
      first = std::min(ByteOffset{start}, first.value_or(ByteOffset{start}));
    }
  }
  return first;
}

}  // namespace drover::spool
