#include "actors/streams/reports/report_writer.hpp"

#include "actors/streams/reports/format.hpp"

namespace drover {

void ReportWriter::add(TestCase test) {
  if (counts_.total() == 0) {
    unwritten_ = test_report::format;
  }
  fit(test.message, messages_size_, test_report::messages_room);
  fit(test.details, details_size_, test_report::details_room);
  test_report::append_case(unwritten_, test);
  test_report::add_to(counts_, test);
  if (unwritten_.size() >= test_report::block_size) {
    write_(unwritten_);
    unwritten_.clear();
  }
}

void ReportWriter::finish() {
  if (!unwritten_.empty()) {
    write_(std::exchange(unwritten_, {}));
  }
}

void ReportWriter::fit(std::string& text, std::uint64_t& used, std::uint64_t room) {
  if (used + text.size() > room) {
    text.clear();
    has_dropped_text_ = true;
  }
  used += text.size();
}

}  // namespace drover
