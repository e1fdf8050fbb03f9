// The file beside a log: eight bytes of format and version, the last offset known to be synced,
// and then time marks. It is never synced itself. What it says is true when it is written and stays
// true, so a power cut can make it say less, but nothing wrong.
#pragma once

#include "actors/streams/time_marks.hpp"

namespace drover {

class LogIndex {
 public:
  /// Takes up what is there, and starts afresh if that can't be read.
  LogIndex(Disk& disk, const fs::path& path);

  ByteOffset synced() const { return synced_; }
  /// Call it only after the log's sync has returned.
  void record_synced(ByteOffset offset);
  /// Skips those that it has, and any that are out of order.
  void add(const std::vector<TimeMark>& marks);

  /// Nothing if there is no index, or none of this version.
  static std::optional<MarkCursor> read_marks(Disk& disk, const fs::path& path,
                                              std::uint64_t skipped = 0);

 private:
  std::unique_ptr<DiskFile> file_;
  ByteOffset synced_{};
  std::uint64_t mark_count_ = 0;
  std::optional<TimeMark> last_mark_;
};

}  // namespace drover
