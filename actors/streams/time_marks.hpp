// Time marks as spools and indexes store them: an offset and then milliseconds, each as eight
// little-endian bytes. Offsets rise strictly and times never fall. These files are never synced, so
// the first record that breaks the order ends them.
#pragma once

#include <deque>

#include "actors/streams/disk.hpp"
#include "actors/streams/numbers.hpp"
#include "messages/log.hpp"

namespace drover {

constexpr std::uint64_t mark_size = 2 * number_size;

std::string encode_mark(const TimeMark& mark);
bool may_follow(const std::optional<TimeMark>& earlier, const TimeMark& mark);

/// Reads marks in order and in flat memory, from a file that may still grow.
class MarkCursor {
 public:
  MarkCursor(std::unique_ptr<DiskFile> file, std::uint64_t position)
      : file_(std::move(file)), position_(position) {}

  /// Takes the next mark, if there is one yet and it lies before `limit`.
  std::optional<TimeMark> next_before(ByteOffset limit);

 private:
  std::unique_ptr<DiskFile> file_;
  std::uint64_t position_;
  std::deque<TimeMark> ahead_;
  std::optional<TimeMark> last_read_;
};

}  // namespace drover
