#include "actors/classes/cached_jar.hpp"

#include <zlib.h>

#include "actors/classes/layout.hpp"
#include "actors/classes/manifest.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using layout::Record;

std::uint32_t checksum(std::string_view bytes) {
  return static_cast<std::uint32_t>(
      crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace

CachedJar CachedJar::load(const fs::path& folder) {
  const File data(folder / layout::data, O_RDONLY);
  CachedJar jar(folder, data.size());
  if (fs::exists(folder / layout::whole)) {
    jar.present_.add({0, jar.size_});
    return jar;
  }
  const File journal(folder / layout::journal, O_RDWR);
  std::size_t at = 0;
  for (const Record& record : Record::decode_all(read_file(journal.path()))) {
    if (record.offset <= jar.size_ && record.length <= jar.size_ - record.offset &&
        checksum(data.read_at(record.offset, record.length)) == record.tag) {
      jar.present_.add({record.offset, record.offset + record.length});
    } else {
      journal.write_at(at, Record{}.encode());  // A running JVM keeps its place in the journal.
    }
    at += Record::size;
  }
  journal.resize(at);
  return jar;
}

void CachedJar::store(const std::vector<ByteRange>& ranges, std::string_view bytes) {
  const bool is_first = present_.bytes() == 0;
  if (is_first) {
    fs::create_directories(folder_);
  }
  const File file(data(), O_WRONLY | (is_first ? O_CREAT : 0));
  if (is_first) {
    file.resize(size_);
  }
  std::string records;
  for (const ByteRange& range : ranges) {
    const std::string_view part = bytes.substr(0, range.size());
    bytes.remove_prefix(part.size());
    if (range.end > size_ || part.size() != range.size()) {
      throw Error(Error::Kind::invalid, "the master sent bytes that don't fit the jar");
    }
    file.write_at(range.begin, part);
    records +=
        Record{range.begin, static_cast<std::uint32_t>(part.size()), checksum(part)}.encode();
  }
  File(folder_ / layout::journal, O_WRONLY | O_CREAT | O_APPEND).write(records);
  for (const ByteRange& range : ranges) {
    present_.add(range);
  }
}

void CachedJar::discard() {
  *this = CachedJar(folder_, size_);
  remove_tree(folder_);
}

void CachedJar::mark_verified() {
  fs::last_write_time(data(), layout::jar_time);
  const File marker(folder_ / layout::whole, O_WRONLY | O_CREAT);
  verified_ = true;
}

void CachedJar::check_untouched() {
  boost::system::error_code missing;
  verified_ = verified_ && fs::last_write_time(data(), missing) == layout::jar_time;
}

const std::vector<std::string>& CachedJar::manifest_urls() {
  if (!manifest_urls_) {
    const auto urls = attempt([&] { return read_manifest(File(data(), O_RDONLY)).class_path(); });
    manifest_urls_ = urls ? urls.value() : std::vector<std::string>();
  }
  return *manifest_urls_;
}

fs::path CachedJar::data() const { return folder_ / layout::data; }

}  // namespace drover
