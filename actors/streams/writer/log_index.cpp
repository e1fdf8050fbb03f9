#include "actors/streams/writer/log_index.hpp"

namespace drover {
namespace {

constexpr std::string_view index_format = "DRVINDX1";
constexpr std::uint64_t header_size = index_format.size() + number_size;
/// 256 MiB, which takes nine days of printing without a pause.
constexpr std::uint64_t mark_limit = std::uint64_t{1} << 24;

}  // namespace

LogIndex::LogIndex(Disk& disk, const fs::path& path) : file_(disk.open(path)) {
  if (auto marks = read_marks(disk, path)) {
    synced_ = ByteOffset{decode_number(file_->read_at(index_format.size(), number_size))};
    while (const auto mark = marks->next_before(ByteOffset{UINT64_MAX})) {
      last_mark_ = mark;
      ++mark_count_;
    }
    file_->resize(header_size + mark_count_ * mark_size);
    return;
  }
  // ext4 writes a file out when it is closed, if it was ever cut to nothing.
  if (file_->size() > 0) {
    file_->resize(0);
  }
  file_->write_at(0, std::string(index_format) + encode_number(0));
}

void LogIndex::record_synced(ByteOffset offset) {
  file_->write_at(index_format.size(), encode_number(to_number(offset)));
  synced_ = offset;
}

void LogIndex::add(const std::vector<TimeMark>& marks) {
  std::string records;
  std::optional<TimeMark> last = last_mark_;
  std::uint64_t count = mark_count_;
  for (const TimeMark& mark : marks) {
    if (count < mark_limit && may_follow(last, mark)) {
      records += encode_mark(mark);
      last = mark;
      ++count;
    }
  }
  if (!records.empty()) {
    file_->write_at(header_size + mark_count_ * mark_size, records);
    last_mark_ = last;
    mark_count_ = count;
  }
}

std::optional<MarkCursor> LogIndex::read_marks(Disk& disk, const fs::path& path,
                                               std::uint64_t skipped) {
  auto file = disk.open_to_read(path);
  const std::string header = file ? file->read_at(0, header_size) : "";
  if (header.size() < header_size || !header.starts_with(index_format)) {
    return std::nullopt;
  }
  return MarkCursor(std::move(file), header_size + skipped * mark_size);
}

}  // namespace drover
