// The files of one blob in an agent's cache: a sparse copy, and a journal of the bytes it has.
// It is only a name for them, and every call that touches them blocks.
//
// A record is appended after its bytes are written, so a JVM that reads the journal can trust the
// data. Nothing is synced: after a restart a part counts if its CRC holds, and a whole blob once
// its digest does.
#pragma once

#include <string>
#include <vector>

#include "actors/blobs/range_set.hpp"
#include "actors/platform/file.hpp"

namespace drover {

class CachedBlob {
 public:
  /// It takes no room until something is stored.
  CachedBlob(fs::path folder, std::uint64_t size) : folder_(std::move(folder)), size_(size) {}
  /// Takes up what an earlier agent left. Throws if that is unusable.
  static std::pair<CachedBlob, RangeSet> load(const fs::path& folder);

  /// Comes before the first store().
  void create() const;
  /// `bytes` are those of all the ranges, in order.
  void store(const std::vector<ByteRange>& ranges, std::string_view bytes) const;
  /// In place of those two, for a file that has the right digest.
  void take_over(const fs::path& file) const;
  /// A JVM that has the files open keeps them.
  void discard() const { remove_tree(folder_); }

  /// Records that the data has the right digest.
  void mark_verified() const;
  /// Whether nobody has written to the data since.
  bool is_untouched() const;

  std::uint64_t size() const { return size_; }
  const fs::path& folder() const { return folder_; }
  fs::path data() const;

 private:
  fs::path folder_;
  std::uint64_t size_;
};

}  // namespace drover
