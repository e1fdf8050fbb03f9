// An archive carries a build's artifacts from its keeper to the master, which stores it as it came.
//
//     "DRVARTF1", and then for each file, in ascending order of their paths:
//     the path's length, the size, 1 if executable │ the path │ the bytes │ their SHA-256
//
// A size is written before its file is read, so a file that falls short is padded, and withdrawn by
// a sum of all zeros. The master adds the table of contents:
//
//     "DRVCNTS1", and then the offset of each file that stands
//
// A keeper outlives an upgrade of its agent, so later programs must go on reading this version.
#pragma once

#include <string>
#include <string_view>

#include "actors/platform/file.hpp"
#include "messages/ids.hpp"

namespace drover {

struct Artifact {
  std::string path;  ///< Relative to the workspace. It need not be UTF-8.
  std::uint64_t size = 0;
  bool is_executable = false;
  Digest digest;
  std::uint64_t offset = 0;  ///< Of its bytes in the archive.
};

/// Whether a path names something below a folder, and in the only way that it can be spelled.
bool is_artifact_path(std::string_view path);

namespace archive {

constexpr std::string_view format = "DRVARTF1";
constexpr std::string_view contents_format = "DRVCNTS1";
constexpr std::uint64_t head_size = 24;
constexpr std::uint64_t sum_size = 32;
constexpr Digest withdrawn{};
/// How much of a file is in memory at a time.
constexpr std::uint64_t block_size = 256 * kibibyte;

// For one build. docs/limits.md lists the same figures for users.
constexpr std::uint64_t file_limit = 100'000;
constexpr std::uint64_t names_limit = 16 * mebibyte;
constexpr std::uint64_t bytes_limit = 32 * gibibyte;
constexpr std::uint64_t size_limit =
    format.size() + file_limit * (head_size + sum_size) + names_limit + bytes_limit;

/// All that comes before a file's bytes.
std::string opening_of(const Artifact& artifact);

/// Adds files up, and throws Error at the one that passes a limit.
struct Totals {
  std::uint64_t files = 0;
  std::uint64_t names = 0;
  std::uint64_t bytes = 0;

  void add(std::string_view path, std::uint64_t size);
};

}  // namespace archive

/// STEM.contents, which exists once the archive has been verified.
inline fs::path contents_beside(fs::path archive) { return archive.replace_extension(".contents"); }

}  // namespace drover
