// A build's artifacts as the master stores them. Everything here blocks, and takes flat memory.
#pragma once

#include <optional>

#include "actors/platform/file.hpp"
#include "actors/streams/artifacts/format.hpp"

namespace drover {

/// Checks every path, limit and sum in an archive that an agent has sent, and then writes its table
/// of contents, unsynced. Throws Error for a fault in the archive, and std::system_error for one of
/// the disk.
/// The digest of the whole file is what names it as a blob.
std::optional<Digest> verify_archive(const fs::path& file, bool needs_digest = false);

/// The files that stand in an archive which has no table of contents.
std::vector<Artifact> entries_of(const File& file);

/// Stays readable even if retention deletes its files.
class Archive {
 public:
  /// One that is missing, or was never verified, is empty.
  explicit Archive(const fs::path& file);

  std::uint64_t count() const { return count_; }
  /// In the order of their paths.
  Artifact at(std::uint64_t index) const;
  std::optional<Artifact> find(std::string_view path) const;
  /// The artifact's next block, which is empty only at its end.
  std::string read(const Artifact& artifact, std::uint64_t from) const;

 private:
  std::optional<File> contents_;
  std::optional<File> file_;
  std::uint64_t count_ = 0;
};

}  // namespace drover
