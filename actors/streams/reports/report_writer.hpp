// Writes cases as a report, a block at a time, and keeps it within its size limit.
#pragma once

#include <functional>

#include "messages/test_report.hpp"

namespace drover {

class ReportWriter {
 public:
  explicit ReportWriter(std::function<void(std::string_view bytes)> write)
      : write_(std::move(write)) {}

  bool is_full() const { return counts_.total() == test_case_limit; }
  /// The case must be within the limits for one case, and the report not full.
  void add(TestCase test);
  /// Writes nothing if there was no case.
  void finish();

  const TestCounts& counts() const { return counts_; }
  /// Whether a message or details found no room.
  bool has_dropped_text() const { return has_dropped_text_; }

 private:
  void fit(std::string& text, std::uint64_t& used, std::uint64_t room);

  std::function<void(std::string_view bytes)> write_;
  std::string unwritten_;
  TestCounts counts_;
  std::uint64_t messages_size_ = 0;
  std::uint64_t details_size_ = 0;
  bool has_dropped_text_ = false;
};

}  // namespace drover
