#include "actors/streams/spool/spool_reader.hpp"

#include "actors/platform/compression.hpp"
#include "actors/streams/spool/spool_format.hpp"

namespace drover {
namespace {

constexpr std::uint64_t full_disk_margin = 16 * mebibyte;
/// Less than this fits a few packets either way.
constexpr std::uint64_t smallest_packed_chunk = 4 * kibibyte;

/// How much of a file is sure to have outlived a power cut. A file's length can reach the disk
/// before its data, and what is missing then reads as zeros up to the end of a sector or the file.
std::uint64_t intact_size(DiskFile& file) {
  constexpr std::uint64_t sector_size = 512;
  constexpr std::uint64_t block_size = 128 * sector_size;
  for (std::uint64_t position = 0;; position += block_size) {
    const std::string block = file.read_at(position, block_size);
    for (std::size_t at = 0; at < block.size(); at += sector_size) {
      const auto sector = std::string_view(block).substr(at, sector_size);
      if (sector.back() == '\0') {
        const auto last = sector.find_last_not_of('\0');
        return position + at + (last == sector.npos ? 0 : last + 1);
      }
    }
    if (block.size() < block_size) {
      return position + block.size();
    }
  }
}

std::uint64_t payload(std::uint64_t file_size) {
  return std::max(file_size, spool::header_size) - spool::header_size;
}

void pack(LogChunk& chunk) {
  if (chunk.bytes.size() < smallest_packed_chunk) {
    return;
  }
  if (std::string packed = compress(chunk.bytes); packed.size() < chunk.bytes.size()) {
    chunk.bytes = std::move(packed);
    chunk.is_packed = true;
  }
}

}  // namespace

SpoolReport SpoolReader::perform(const SpoolOrder& order) try {
  look();
  if (segments_.empty()) {
    return {};
  }
  free_before(order.free_before);
  SpoolReport report{.first = segments_.front().start, .end = segments_.back().end};
  report.freed = is_from_this_boot_ ? report.first : ByteOffset{};
  report.is_disk_full = order.check_disk && disk_.free_bytes(folder_) < full_disk_margin;
  report.chunk = read(order.read_from, order.read_limit);
  if (report.chunk) {
    report.chunk->spool_end = report.end;
    report.chunk_size = report.chunk->bytes.size();
    if (order.pack) {
      pack(*report.chunk);
    }
  }
  return report;
} catch (...) {
  // The next order starts from what the folder holds then.
  segments_.clear();
  reading_.reset();
  throw;
}

void SpoolReader::look() {
  if (segments_.empty()) {
    const auto first = spool::first_segment(disk_, folder_);
    if (!first || !add_segment(*first)) {
      return;
    }
  }
  do {
    if (is_from_this_boot_) {
      segments_.back().end = segments_.back().start + payload(last_->size());
    }
  } while (segments_.back().end > segments_.back().start && add_segment(segments_.back().end));
}

bool SpoolReader::add_segment(ByteOffset start) {
  const fs::path path = spool::bytes_file(folder_, start);
  auto file = disk_.open_to_read(path);
  const std::string header = file ? file->read_at(0, spool::header_size) : "";
  if (header.size() < spool::header_size || header.back() == '\0') {
    return false;
  }
  if (!header.starts_with(spool::format)) {
    throw std::runtime_error(path.string() + " is damaged, or was written by a newer drover");
  }
  is_from_this_boot_ = header == spool::header(disk_.boot());
  segments_.push_back({start, is_from_this_boot_ ? start : start + payload(intact_size(*file))});
  last_ = std::move(file);
  return true;
}

void SpoolReader::free_before(ByteOffset offset) {
  while (segments_.size() > 1 && segments_.front().end <= offset) {
    const ByteOffset start = segments_.front().start;
    if (reading_ && reading_->start == start) {
      reading_.reset();
    }
    disk_.remove(spool::times_file(folder_, start));
    disk_.remove(spool::bytes_file(folder_, start));
    segments_.pop_front();
  }
}

std::optional<LogChunk> SpoolReader::read(ByteOffset from, std::uint64_t limit) {
  const auto segment = std::ranges::upper_bound(segments_, from, {}, &Segment::end);
  if (limit == 0 || segment == segments_.end() || from < segment->start) {
    return std::nullopt;
  }
  if (!reading_ || reading_->start != segment->start || reading_->position > from) {
    begin_reading(segment->start);
  }
  LogChunk chunk{.offset = from};
  ByteOffset end = from + std::min(limit, segment->end - from);
  while (const auto mark = reading_->marks ? reading_->marks->next_before(end) : std::nullopt) {
    if (mark->offset >= from) {
      chunk.marks.push_back(*mark);
    }
    if (chunk.marks.size() == chunk_mark_limit) {
      end = mark->offset + 1;
    }
  }
  chunk.bytes = reading_->bytes->read_at(spool::header_size + (from - segment->start), end - from);
  if (chunk.bytes.size() < end - from) {
    throw std::runtime_error(spool::bytes_file(folder_, segment->start).string() + " has shrunk");
  }
  reading_->position = end;
  return chunk;
}

void SpoolReader::begin_reading(ByteOffset start) {
  const fs::path file = spool::bytes_file(folder_, start);
  reading_ = Reading{.start = start, .position = start, .bytes = disk_.open_to_read(file)};
  if (!reading_->bytes) {
    throw std::runtime_error(file.string() + " has gone");
  }
  if (auto times = disk_.open_to_read(spool::times_file(folder_, start))) {
    reading_->marks.emplace(std::move(times), 0);
  }
}

ByteOffset spool_end(const fs::path& folder, Disk& disk) {
  // A look stops short if the shipper's freeing overtakes it, so it counts only if none was freed.
  for (;;) {
    const auto first = spool::first_segment(disk, folder);
    const ByteOffset end = SpoolReader(folder, disk).perform({}).end;
    if (spool::first_segment(disk, folder) == first) {
      return end;
    }
  }
}

}  // namespace drover
