#include "actors/master/storage/stream_objects.hpp"

#include <fmt/format.h>

#include <charconv>

#include "actors/streams/writer/log_index.hpp"

namespace drover {
namespace {

/// Far below what one request may carry, so that no upload has parts to be finished or swept, and
/// one that fails is cheap to repeat.
constexpr std::uint64_t piece_limit = 64 * mebibyte;

/// Takes digits from the front, and then `next`.
template <class Number>
bool take(std::string_view& text, Number& number, std::string_view next) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  text = {end, text.end()};
  if (error != std::errc{} || !text.starts_with(next)) {
    return false;
  }
  text.remove_prefix(next.size());
  return true;
}

struct Piece {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  std::string key;
};

/// Those that lead from `offset` to the furthest end that has no gap before it.
std::vector<Piece> chain_of(const std::vector<BucketObject>& objects, std::uint64_t offset) {
  std::multimap<std::uint64_t, Piece> by_start;
  for (const BucketObject& object : objects) {
    std::string_view name = std::string_view(object.key).substr(object.key.rfind('/') + 1);
    if (Piece piece{.key = object.key}; take(name, piece.from, "-") && take(name, piece.to, ".") &&
                                        piece.from < piece.to &&
                                        piece.to - piece.from <= object.size) {
      by_start.emplace(piece.from, piece);
    }
  }
  std::vector<Piece> chain;
  for (const auto& [from, piece] : by_start) {
    if (from <= offset && piece.to > offset) {
      chain.push_back(piece);
      offset = piece.to;
    }
  }
  return chain;
}

std::vector<TimeMark> marks_in(std::string_view bytes) {
  std::vector<TimeMark> marks;
  for (; bytes.size() >= mark_size; bytes.remove_prefix(mark_size)) {
    marks.push_back(
        {ByteOffset{decode_number(bytes)},
         Duration(static_cast<Duration::rep>(decode_number(bytes.substr(number_size))))});
  }
  return marks;
}

}  // namespace

std::string with_epoch(const std::string& key, Epoch epoch) {
  return fmt::format("{}.{}", key, static_cast<std::uint64_t>(epoch));
}

std::optional<Epoch> epoch_in(const std::string& key) {
  std::string_view ending = std::string_view(key).substr(key.rfind('.') + 1);
  std::uint64_t number = 0;
  return take(ending, number, "") && ending.empty() ? std::optional(Epoch{number}) : std::nullopt;
}

std::string start_of_keys(const AttemptName& attempt) {
  return fmt::format("builds/{}/{}.", attempt.job, attempt.stem());
}

std::optional<AttemptName> attempt_in(const std::string& key) {
  const fs::path stream = fs::path(key).parent_path();
  const std::string name = stream.filename().string();
  std::string_view rest = name;
  AttemptName attempt{stream.parent_path().filename().string()};
  if (take(rest, attempt.number, "-")) {
    take(rest, attempt.position, "");
  }
  return key.starts_with(start_of_keys(attempt)) ? std::optional(attempt) : std::nullopt;
}

StreamObjects::StreamObjects(Bucket& bucket, const fs::path& file, Epoch epoch)
    : bucket_(bucket),
      files_(file),
      folder_(fmt::format("builds/{}/{}/", file.parent_path().filename().string(),
                          file.filename().string())),
      epoch_(epoch) {}

void StreamObjects::upload(ByteOffset from, ByteOffset to) {
  const File file(files_.bytes, O_RDONLY);
  for (; from < to; from += piece_limit) {
    const ByteOffset end = std::min(to, from + piece_limit);
    bucket_.put(
        with_epoch(fmt::format("{}{}-{}", folder_, to_number(from), to_number(end)), epoch_),
        {&file, to_number(from), end - from, marks_between(from, end)});
  }
}

std::string StreamObjects::marks_between(ByteOffset from, ByteOffset to) {
  marks_passed_ = from < std::exchange(passed_, to) ? 0 : marks_passed_;
  auto marks = LogIndex::read_marks(real_disk(), files_.index, marks_passed_);
  std::string bytes;
  while (const auto mark = marks ? marks->next_before(to) : std::nullopt) {
    ++marks_passed_;
    bytes += mark->offset >= from ? encode_mark(*mark) : "";
  }
  return bytes;
}

void StreamObjects::upload_summary() {
  const File file(files_.summary, O_RDONLY);
  bucket_.put(with_epoch(folder_ + "summary", epoch_), {&file, 0, file.size()});
}

void StreamObjects::download(std::vector<BucketObject> objects, For whom) const {
  const auto latest = [&](const std::string& start) {
    std::optional<Epoch> epoch;
    for (const BucketObject& object : objects) {
      epoch =
          object.key.starts_with(folder_ + start) ? std::max(epoch, epoch_in(object.key)) : epoch;
    }
    return epoch;
  };
  std::erase_if(objects, [first = latest("0-")](const BucketObject& object) {
    return epoch_in(object.key) < first;
  });
  const std::optional<Epoch> verified = files_.summary.empty() ? std::nullopt : latest("summary.");
  if (objects.empty() || (whom == For::reader && !files_.summary.empty() && !verified)) {
    return;
  }
  fs::create_directories(files_.bytes.parent_path());
  const File file(files_.bytes, O_WRONLY | O_CREAT);
  LogIndex index(real_disk(), files_.index);
  const std::vector<Piece> chain =
      chain_of(objects, std::min(to_number(index.synced()), file.size()));
  std::vector<std::optional<std::string>> marks(chain.size());
  in_parallel(chain.size(), [&](std::size_t place) {
    const Piece& piece = chain[place];
    std::string ending;
    if (bucket_.get(piece.key, [&](std::uint64_t offset, std::string_view bytes) {
          const std::uint64_t start = piece.from + offset;
          const std::string_view own = bytes.substr(0, piece.to - std::min(piece.to, start));
          file.write_at(start, own);
          ending.resize(start - std::min(piece.to, start));
          ending += bytes.substr(own.size());
        })) {
      marks[place] = std::move(ending);
    }
  });
  for (std::size_t place = 0; place < chain.size(); ++place) {
    if (!marks[place]) {  // Retention has just taken it.
      return file.resize(to_number(index.synced()));
    }
    index.add(marks_in(*marks[place]));
    index.record_synced(ByteOffset{chain[place].to});
  }
  if (verified) {
    const File summary(files_.summary, O_WRONLY | O_CREAT | O_TRUNC);
    if (!bucket_.get(with_epoch(folder_ + "summary", *verified),
                     std::bind_front(&File::write_at, &summary))) {
      fs::remove(files_.summary);
    }
  }
}

}  // namespace drover
