#include "actors/streams/reports/cursors.hpp"

#include "actors/streams/numbers.hpp"

namespace drover::test_report {
namespace {

std::optional<ByteCursor> open(const fs::path& path, std::string_view first_bytes) {
  auto file = File::open_if_exists(path);
  return file ? std::optional(ByteCursor(std::move(*file), first_bytes)) : std::nullopt;
}

}  // namespace

ByteCursor::ByteCursor(File file, std::string_view first_bytes)
    : file_(std::move(file)), size_(file_.size()), offset_(first_bytes.size()) {
  if (file_.read_at(0, first_bytes.size()) != first_bytes) {
    throw damaged("it has an unknown format, perhaps a newer drover's");
  }
}

std::string_view ByteCursor::take(std::size_t count) {
  if (offset_ > size_) {
    throw damaged("it is cut short");
  }
  if (offset_ < block_offset_ || offset_ + count > block_offset_ + block_.size()) {
    block_ = file_.read_at(offset_, std::min(std::max(count, block_size), size_ - offset_));
    block_offset_ = offset_;
    if (block_.size() < count) {
      throw damaged("it is cut short");
    }
  }
  const std::string_view bytes = std::string_view(block_).substr(offset_ - block_offset_, count);
  offset_ += count;
  return bytes;
}

std::optional<ByteCursor> open_cases(const fs::path& file) { return open(file, format); }

std::optional<ByteCursor> open_failures_beside(const fs::path& file) {
  return open(failures_beside(file), failures_format);
}

Head take_head(ByteCursor& cases) { return decode_head(cases.take(head_size)); }

TestCase take_case(ByteCursor& cases, const Head& head) {
  return decode_case(head, cases.take(head.texts_size()));
}

std::string encode_failure(const Failure& failure) {
  return encode_number(static_cast<std::uint64_t>(failure.key)) + encode_number(failure.offset) +
         encode_number(failure.since);
}

Failure take_failure(ByteCursor& failures) {
  const auto take = [&] { return decode_number(failures.take(number_size)); };
  return {.key = TestKey{take()}, .offset = take(), .since = take()};
}

}  // namespace drover::test_report
