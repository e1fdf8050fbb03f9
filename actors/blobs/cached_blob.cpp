#include "actors/blobs/cached_blob.hpp"

#include <sys/stat.h>
#include <zlib.h>

#include "actors/blobs/layout.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using layout::Record;

std::uint32_t checksum(std::string_view bytes) {
  return static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace

std::pair<CachedBlob, RangeSet> CachedBlob::load(const fs::path& folder) {
  const File data(folder / layout::data, O_RDONLY);
  const std::uint64_t size = data.size();
  RangeSet present;
  if (fs::exists(folder / layout::whole)) {
    present.add({0, size});
    return {{folder, size}, present};
  }
  const File journal(folder / layout::journal, O_RDWR);
  std::size_t at = 0;
  for (const Record& record : Record::decode_all(read_file(journal.path()))) {
    if (record.offset <= size && record.length <= size - record.offset &&
        checksum(data.read_at(record.offset, record.length)) == record.tag) {
      present.add({record.offset, record.offset + record.length});
    } else {
      journal.write_at(at, Record{}.encode());  // A running JVM keeps its place in the journal.
    }
    at += Record::size;
  }
  journal.resize(at);
  return {{folder, size}, present};
}

void CachedBlob::create() const {
  fs::create_directories(folder_);
  File(data(), O_WRONLY | O_CREAT).resize(size_);
}

void CachedBlob::store(const std::vector<ByteRange>& ranges, std::string_view bytes) const {
  const File file(data(), O_WRONLY);
  std::string records;
  for (const ByteRange& range : ranges) {
    const std::string_view part = bytes.substr(0, range.size());
    bytes.remove_prefix(part.size());
    if (range.end > size_ || part.size() != range.size()) {
      throw Error(Error::Kind::invalid, "the master sent bytes that don't fit the file");
    }
    file.write_at(range.begin, part);
    records +=
        Record{range.begin, static_cast<std::uint32_t>(part.size()), checksum(part)}.encode();
  }
  File(folder_ / layout::journal, O_WRONLY | O_CREAT | O_APPEND).write(records);
}

void CachedBlob::take_over(const fs::path& file) const {
  fs::create_directories(folder_);
  fs::rename(file, data());
  mark_verified();
}

void CachedBlob::mark_verified() const {
  fs::last_write_time(data(), layout::blob_time);
  const File marker(folder_ / layout::whole, O_WRONLY | O_CREAT);
}

bool CachedBlob::is_untouched() const {
  struct stat status {};
  return ::stat(data().c_str(), &status) == 0 && status.st_mtime == layout::blob_time &&
         static_cast<std::uint64_t>(status.st_size) == size_ && (status.st_mode & S_IRUSR) != 0;
}

fs::path CachedBlob::data() const { return folder_ / layout::data; }

}  // namespace drover
