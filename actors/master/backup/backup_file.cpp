#include "actors/master/backup/backup_file.hpp"

#include <fmt/core.h>

#include "actors/streams/artifacts/format.hpp"
#include "actors/streams/numbers.hpp"
#include "config/limits.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::string_view kind = "drover backup ";
constexpr std::string_view version = "1\n";
constexpr std::uint64_t block_size = 256 * kibibyte;

/// Ends one sum, and begins the next.
std::string next_sum(Sha256& running) {
  const Sha256::Sum sum = std::exchange(running, Sha256()).finish();
  return {sum.begin(), sum.end()};
}

}  // namespace

BackupWriter::BackupWriter(const fs::path& file, Timestamp taken_at)
    : file_(file, O_WRONLY | O_CREAT | O_EXCL, 0600) {
  put(kind);
  put(version);
  put(encode_number(static_cast<std::uint64_t>(taken_at.time_since_epoch().count())));
  put_sum();
}

void BackupWriter::add(const std::string& path, const File& content) {
  const std::uint64_t size = content.size();
  put(encode_number(path.size()) + encode_number(size) + path);
  put_sum();
  for (std::uint64_t offset = 0; offset < size;) {
    const std::string block = content.read_at(offset, std::min(block_size, size - offset));
    if (block.empty()) {
      throw Error(Error::Kind::conflict,
                  content.path().string() + " shrank while it was copied; try again");
    }
    put(block);
    offset += block.size();
  }
  put_sum();
}

void BackupWriter::finish() {
  put(encode_number(0) + encode_number(0));
  put_sum();
  file_.sync();
}

void BackupWriter::put(std::string_view bytes) {
  sum_.add(bytes);
  file_.write(bytes);
}

void BackupWriter::put_sum() { put(next_sum(sum_)); }

BackupReader::BackupReader(const fs::path& file) : file_(file, O_RDONLY | O_NONBLOCK) {
  if (!is_backup(file_)) {
    refuse("is not a backup that drover made");
  }
  take(kind.size());
  if (take(version.size()) != version) {
    refuse("has a later format than this drover reads; run a newer one");
  }
  taken_at_ = Timestamp(Duration(decode_number(take(number_size))));
  check_sum();
}

void BackupReader::unpack(const fs::path& folder) {
  for (;;) {
    const std::uint64_t length = decode_number(take(number_size));
    const std::uint64_t size = decode_number(take(number_size));
    if (length > limits::path_bytes) {
      refuse("is damaged: a path is too long");
    }
    const std::string path = take(length);
    check_sum();
    if (path.empty()) {
      break;
    }
    // A backup can't hold a link, so a path that is spelled properly stays in the folder.
    if (!is_artifact_path(path)) {
      refuse(fmt::format("holds the path \"{}\", which is not inside a home", path));
    }
    create_folder_durably((folder / path).parent_path(), 0700);
    const File copy(folder / path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    for (std::uint64_t done = 0; done < size; done += block_size) {
      copy.write(take(std::min(block_size, size - done)));
    }
    check_sum();
  }
  if (offset_ != file_.size()) {
    refuse("is damaged: something follows its end");
  }
}

std::string BackupReader::take(std::uint64_t count) {
  std::string bytes = file_.read_at(offset_, count);
  if (bytes.size() < count) {
    refuse("is cut short; copy it again, or use another backup");
  }
  offset_ += count;
  sum_.add(bytes);
  return bytes;
}

void BackupReader::check_sum() {
  if (const std::string expected = next_sum(sum_); take(expected.size()) != expected) {
    refuse(fmt::format("is damaged before byte {}; copy it again, or use another backup", offset_));
  }
}

void BackupReader::refuse(const std::string& reason) const {
  throw Error(Error::Kind::invalid, file_.path().string() + " " + reason);
}

bool is_backup(const File& file) {
  return fs::is_regular_file(file.path()) && file.read_at(0, kind.size()) == kind;
}

}  // namespace drover
