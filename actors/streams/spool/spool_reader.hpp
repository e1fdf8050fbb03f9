// The shipper's end of a build's spool. It blocks, and serves one order at a time.
#pragma once

#include <deque>

#include "actors/streams/spool/spool_order.hpp"
#include "actors/streams/time_marks.hpp"

namespace drover {

class SpoolReader {
 public:
  /// Touches nothing yet. The folder need not exist.
  explicit SpoolReader(fs::path folder, Disk& disk = real_disk())
      : disk_(disk), folder_(std::move(folder)) {}

  SpoolReport perform(const SpoolOrder& order);

 private:
  struct Segment {
    ByteOffset start{};
    ByteOffset end{};
  };
  /// The segment that is being shipped.
  struct Reading {
    ByteOffset start{};
    ByteOffset position{};
    std::unique_ptr<DiskFile> bytes;
    std::optional<MarkCursor> marks;
  };

  void look();
  bool add_segment(ByteOffset start);
  void free_before(ByteOffset offset);
  std::optional<LogChunk> read(ByteOffset from, std::uint64_t limit);
  void begin_reading(ByteOffset start);

  Disk& disk_;
  const fs::path folder_;
  std::deque<Segment> segments_;  ///< With no gap between them.
  std::unique_ptr<DiskFile> last_;
  bool is_from_this_boot_ = false;
  std::optional<Reading> reading_;
};

/// The length of the log in a spool whose keeper has gone, though its shipper may be at work. Zero
/// if there is no spool. After a power cut it counts only what is sure to be intact.
ByteOffset spool_end(const fs::path& folder, Disk& disk = real_disk());

}  // namespace drover
