#include "actors/streams/writer/log_reader.hpp"

#include <fmt/core.h>

#include "actors/streams/writer/log_index.hpp"

namespace drover {
namespace {

constexpr std::uint64_t read_block_size = 64 * kibibyte;

std::string prefix_for(Duration elapsed) {
  const std::chrono::hh_mm_ss time(elapsed);
  return fmt::format("[{:02}:{:02}:{:02}.{:03}] ", time.hours().count(), time.minutes().count(),
                     time.seconds().count(), time.subseconds().count());
}

}  // namespace

ByteOffset tail_offset(const File& log, ByteOffset end, std::uint64_t lines) {
  if (lines == 0 || end == ByteOffset{}) {
    return end;
  }
  // The last byte belongs to the last line, whether or not it is a newline.
  for (std::uint64_t position = to_number(end) - 1; position > 0;) {
    const std::uint64_t count = std::min(position, read_block_size);
    position -= count;
    const std::string block = log.read_at(position, count);
    std::string_view rest = block;
    for (auto newline = rest.rfind('\n'); newline != rest.npos; newline = rest.rfind('\n')) {
      if (--lines == 0) {
        return ByteOffset{position + newline + 1};
      }
      rest = rest.substr(0, newline);
    }
  }
  return ByteOffset{};
}

bool starts_line(const File& log, ByteOffset offset) {
  return offset == ByteOffset{} || log.read_at(to_number(offset) - 1, 1) == "\n";
}

void Timestamper::assume_start() { prefix_ = prefix_for({}); }

std::string Timestamper::stamp(std::string_view bytes) {
  if (!marks_) {
    marks_ = LogIndex::read_marks(real_disk(), index_);
  }
  // A mark is written before its bytes, so one look at the index's end serves all of these.
  const ByteOffset end = offset_ + bytes.size();
  const auto next_mark = [&] { return marks_ ? marks_->next_before(end) : std::nullopt; };
  std::optional<TimeMark> upcoming = next_mark();
  const auto pass_marks_before = [&](ByteOffset limit) {
    std::optional<TimeMark> passed;
    while (upcoming && upcoming->offset < limit) {
      passed = std::exchange(upcoming, next_mark());
    }
    if (passed) {
      prefix_ = prefix_for(passed->elapsed);
    }
  };

  std::string stamped;
  while (!bytes.empty()) {
    if (starts_line_) {
      pass_marks_before(offset_ + 1);
      stamped += prefix_;
    }
    const auto newline = bytes.find('\n');
    starts_line_ = newline != bytes.npos;
    const std::string_view line = starts_line_ ? bytes.substr(0, newline + 1) : bytes;
    stamped += line;
    offset_ += line.size();
    bytes.remove_prefix(line.size());
  }
  pass_marks_before(end);
  return stamped;
}

}  // namespace drover
