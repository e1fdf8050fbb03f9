// A bounded folder of what runs have taught, with one file for each key. Every call blocks, and
// only count() may be called from several threads at once.
//
// A file is named by the SHA-256 sum of its key. It holds a heading, a body, and the SHA-256 sum of
// both. None is synced: one that is damaged or of another version is dropped, and the next run
// teaches it again.
#pragma once

#include <atomic>
#include <string_view>

#include "actors/platform/file.hpp"

namespace drover {

class ProfileFolder {
 public:
  /// Past `limit` files, the one that has gone longest without a run is dropped.
  ProfileFolder(fs::path folder, std::string heading, std::size_t limit);

  /// The body. Empty if there is none.
  std::string read(std::string_view key);
  void write(std::string_view key, std::string_view body);
  std::size_t count() const { return count_; }

 private:
  fs::path path_of(std::string_view key) const;
  /// Makes `room` for new files.
  void trim(std::size_t room);

  fs::path folder_;
  std::string heading_;
  std::size_t limit_;
  std::atomic<std::size_t> count_ = 0;
};

}  // namespace drover
