// The file that holds a backup. It is written and read in order, a block at a time:
//
//     "drover backup 1\n" │ the time │ a sum
//     for each file: the path's length, the size │ the path │ a sum │ the bytes │ a sum
//     a length and a size of zero │ a sum
//
// Each sum is the SHA-256 of the sum before it and all that lies between them. So nothing can be
// changed, dropped or moved unnoticed, and a path is checked before it is used.
#pragma once

#include "actors/platform/hash.hpp"
#include "messages/ids.hpp"

namespace drover {

class BackupWriter {
 public:
  /// Makes a new file, which only its owner can read.
  BackupWriter(const fs::path& file, Timestamp taken_at);

  void add(const std::string& path, const File& content);
  /// Ends the file, and makes it durable.
  void finish();

 private:
  void put(std::string_view bytes);
  void put_sum();

  File file_;
  Sha256 sum_;
};

/// Throws Error if the file is damaged, cut short, of a later version, or no backup at all.
class BackupReader {
 public:
  explicit BackupReader(const fs::path& file);

  Timestamp taken_at() const { return taken_at_; }
  /// `folder` must be empty. The files are not synced.
  void unpack(const fs::path& folder);

 private:
  std::string take(std::uint64_t count);
  void check_sum();
  [[noreturn]] void refuse(const std::string& reason) const;

  File file_;
  std::uint64_t offset_ = 0;
  Sha256 sum_;
  Timestamp taken_at_;
};

/// Whether a file begins as a backup of any version does.
bool is_backup(const File& file);

}  // namespace drover
