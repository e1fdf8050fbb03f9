// The keeper's end of a build's spool. spool_format.hpp describes the files.
#pragma once

#include <string_view>

#include "actors/streams/disk.hpp"
#include "messages/log.hpp"

namespace drover {

class SpoolWriter {
 public:
  /// Makes the folder, which must hold no earlier spool. `limit` bounds how much of the log the
  /// spool holds at any one time.
  SpoolWriter(fs::path folder, std::uint64_t limit, Disk& disk = real_disk());

  /// Appends what fits, and returns its length. That is short, or zero, while the spool is at its
  /// limit or the disk is full: offer the rest again later. Never throws for lack of room.
  std::size_t append(std::string_view bytes);
  /// The same, for bytes that were printed `elapsed` after the spool began.
  std::size_t append(std::string_view bytes, Duration elapsed);

  /// Whether it was the disk that cut the latest append short.
  bool found_disk_full() const { return found_disk_full_; }
  /// The length of the whole log so far.
  ByteOffset end() const { return end_; }

 private:
  struct Segment {
    ByteOffset start{};
    std::unique_ptr<DiskFile> bytes;
    std::unique_ptr<DiskFile> times;
    std::uint64_t mark_count = 0;
  };
  void begin_segment();
  std::uint64_t room_for(std::uint64_t wanted);
  void mark(Duration elapsed);
  void write(std::string_view bytes);

  Disk* disk_;
  fs::path folder_;
  std::uint64_t limit_;
  std::uint64_t segment_size_;
  std::string header_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  Segment segment_;
  ByteOffset first_{};  ///< As last seen. The shipper may have freed more.
  ByteOffset end_{};
  bool found_disk_full_ = false;
  std::optional<TimeMark> last_mark_;
};

}  // namespace drover
