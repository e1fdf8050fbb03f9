// Reads a zip file's central directory the way the JDK does: with zip64, a prefix such as a shell
// script, or padding at the end. libzip can't serve here, as it hides where each entry's bytes lie.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "actors/platform/file.hpp"
#include "messages/ids.hpp"

namespace drover {

/// Where an entry lies, and how it is stored.
struct ZipExtent {
  std::uint64_t begin = 0;  ///< Of its local header.
  std::uint64_t end = 0;    ///< Where the next entry, or the directory, begins.
  std::uint64_t packed_size = 0;
  std::uint64_t size = 0;
  bool deflated = false;
};

struct ZipEntry {
  std::string name;
  ZipExtent extent;
};

struct ZipIndex {
  std::vector<ZipEntry> entries;  ///< In the order of their bytes.
  std::uint64_t directory_begin = 0;
  std::uint64_t prefix = 0;  ///< Bytes in front that the zip's offsets don't count, as of a script.
};

/// Throws an Error that says what is wrong, but doesn't name the file.
ZipIndex read_zip_index(const File& zip);

/// An entry's content. Nothing if it is damaged or larger than `limit`.
std::optional<std::string> read_zip_entry(const File& zip, const ZipExtent& extent,
                                          std::uint64_t limit);

}  // namespace drover
