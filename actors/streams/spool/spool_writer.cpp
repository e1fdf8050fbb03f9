#include "actors/streams/spool/spool_writer.hpp"

#include <system_error>

#include "actors/streams/spool/spool_format.hpp"
#include "actors/streams/time_marks.hpp"

namespace drover {
namespace {

constexpr Duration mark_interval{50};
/// Room comes back a segment at a time, so a spool has several.
constexpr std::uint64_t fewest_segments = 8;
constexpr std::uint64_t largest_segment = 8 * mebibyte;

bool is_lack_of_room(const std::system_error& failure) {
  return failure.code().value() == ENOSPC || failure.code().value() == EDQUOT;
}

}  // namespace

SpoolWriter::SpoolWriter(fs::path folder, std::uint64_t limit, Disk& disk)
    : disk_(&disk),
      folder_(std::move(folder)),
      limit_(std::max<std::uint64_t>(limit, 1)),
      segment_size_(std::clamp<std::uint64_t>(limit / fewest_segments, 1, largest_segment)),
      header_(spool::header(disk.boot())) {
  disk.make_folder(folder_);
  if (spool::first_segment(disk, folder_)) {
    throw std::runtime_error(folder_.string() + " already holds a spool");
  }
}

std::size_t SpoolWriter::append(std::string_view bytes) {
  return append(bytes,
                std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - began_));
}

std::size_t SpoolWriter::append(std::string_view bytes, Duration elapsed) {
  const ByteOffset before = end_;
  found_disk_full_ = false;
  try {
    for (;;) {
      // Even with nothing left to write: the shipper can't delete a segment until there is another.
      if (!segment_.bytes || end_ - segment_.start == segment_size_) {
        begin_segment();
      }
      const std::string_view rest = bytes.substr(end_ - before);
      const std::uint64_t count = room_for(rest.size());
      if (count == 0) {
        break;
      }
      mark(elapsed);
      write(rest.substr(0, count));
    }
  } catch (const std::system_error& failure) {
    if (!is_lack_of_room(failure)) {
      throw;
    }
    found_disk_full_ = true;
  }
  return end_ - before;
}

void SpoolWriter::begin_segment() {
  Segment next{.start = end_};
  next.times = disk_->open(spool::times_file(folder_, end_));
  next.bytes = disk_->open(spool::bytes_file(folder_, end_));
  next.bytes->write_at(0, header_);
  segment_ = std::move(next);
}

std::uint64_t SpoolWriter::room_for(std::uint64_t wanted) {
  wanted = std::min(wanted, segment_size_ - (end_ - segment_.start));
  if (end_ - first_ + wanted > limit_) {
    const auto first = spool::first_segment(*disk_, folder_);
    if (!first) {
      throw std::runtime_error(folder_.string() + " has been deleted");  // No room would ever come.
    }
    first_ = *first;
  }
  return std::min(wanted, limit_ - (end_ - first_));
}

void SpoolWriter::mark(Duration elapsed) {
  if (last_mark_ && (last_mark_->offset == end_ || elapsed < last_mark_->elapsed + mark_interval)) {
    return;
  }
  const TimeMark mark{end_, elapsed};
  segment_.times->write_at(segment_.mark_count * mark_size, encode_mark(mark));
  ++segment_.mark_count;
  last_mark_ = mark;
}

void SpoolWriter::write(std::string_view bytes) {
  try {
    segment_.bytes->write_at(spool::header_size + (end_ - segment_.start), bytes);
    end_ += bytes.size();
  } catch (const std::system_error&) {
    // The part that did fit may have been shipped already, so it counts.
    end_ = segment_.start + (segment_.bytes->size() - spool::header_size);
    throw;
  }
}

}  // namespace drover
