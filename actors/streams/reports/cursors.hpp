// Read a report and its list of failures from front to back, a block at a time. They keep their
// files open, so a deletion doesn't disturb them. A fault in a file throws Error.
#pragma once

#include "actors/streams/reports/format.hpp"

namespace drover::test_report {

class ByteCursor {
 public:
  /// Starts after `first_bytes`, which the file must begin with.
  ByteCursor(File file, std::string_view first_bytes);

  /// The bytes stay valid until the next call.
  std::string_view take(std::size_t count);
  void go_to(std::uint64_t offset) { offset_ = offset; }
  std::uint64_t offset() const { return offset_; }
  std::uint64_t size() const { return size_; }
  bool is_at_end() const { return offset_ >= size_; }

 private:
  File file_;
  std::uint64_t size_;
  std::uint64_t offset_;
  std::uint64_t block_offset_ = 0;
  std::string block_;
};

/// Nothing if the file is missing.
std::optional<ByteCursor> open_cases(const fs::path& file);
std::optional<ByteCursor> open_failures_beside(const fs::path& file);

Head take_head(ByteCursor& cases);
/// Follows take_head.
TestCase take_case(ByteCursor& cases, const Head& head);

struct Failure {
  TestKey key{};
  std::uint64_t offset = 0;
  std::uint64_t since = 0;
};

std::string encode_failure(const Failure& failure);
Failure take_failure(ByteCursor& failures);

}  // namespace drover::test_report
