#include "actors/streams/reports/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/streams/reports/history.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

using namespace test_report;

void check(const TestCase& test, const Head& head) {
  for (const std::string* text :
       {&test.suite, &test.class_name, &test.name, &test.message, &test.details}) {
    if (!wording::is_utf8(*text)) {
      throw damaged("a case has a text that is not UTF-8");
    }
  }
  if (key_of(test) != head.key) {
    throw damaged(fmt::format("the case {} doesn't match its key", wording::quote(test.name)));
  }
}

FailedTests earlier_failures(const fs::path& file, const std::optional<fs::path>& previous) {
  if (!previous) {
    return {};
  }
  // If `previous` has gone since a first verification, that one's list remembers it.
  return FailedTests(fs::exists(failures_beside(*previous)) ? *previous : file);
}

TestCounts list_failures(ByteCursor& cases, std::uint64_t build_number, const FailedTests& earlier,
                         const File& list) {
  TestCounts counts;
  std::string unwritten(failures_format);
  while (!cases.is_at_end()) {
    if (counts.total() == test_case_limit) {
      throw damaged(fmt::format("it has more than {} cases", test_case_limit));
    }
    const std::uint64_t offset = cases.offset();
    const Head head = take_head(cases);
    const TestCase test = take_case(cases, head);
    check(test, head);
    add_to(counts, test);
    if (test.result == TestResult::failed) {
      unwritten +=
          encode_failure({head.key, offset, earlier.since(head.key).value_or(build_number)});
    }
    if (unwritten.size() >= block_size) {
      list.write(unwritten);
      unwritten.clear();
    }
  }
  list.write(unwritten);
  return counts;
}

}  // namespace

TestCounts verify_report(const fs::path& file, std::uint64_t build_number,
                         const std::optional<fs::path>& previous) try {
  auto cases = open_cases(file);
  if (!cases) {
    throw damaged("its file has gone");
  }
  if (cases->size() > size_limit) {
    throw damaged("it is larger than any may be");
  }
  const FailedTests earlier = earlier_failures(file, previous);
  const File draft(failures_beside(file).string() + ".new", O_WRONLY | O_CREAT | O_TRUNC);
  try {
    const TestCounts counts = list_failures(*cases, build_number, earlier, draft);
    fs::rename(draft.path(), failures_beside(file));
    return counts;
  } catch (...) {
    boost::system::error_code ignored;
    fs::remove(draft.path(), ignored);
    throw;
  }
} catch (const fs::filesystem_error& failure) {  // Boost's is no std::system_error.
  throw std::system_error(failure.code().value(), std::generic_category(),
                          "cannot verify " + file.string());
}

TestReport::TestReport(const fs::path& file, std::vector<fs::path> peers, Only only)
    : only_(only),
      failures_(open_failures_beside(file)),
      cases_(failures_ ? open_cases(file) : std::nullopt) {
  std::erase(peers, file);
  if (!cases_ || peers.empty()) {
    return;
  }
  passed_in_peers_ = passed_in_any(peers, failed_in_any({file}));
  if (only == Only::all) {
    failed_in_peers_ = failed_in_any(peers);
  }
}

std::optional<TestCase> TestReport::next() {
  if (!cases_ || (only_ == Only::failed ? failures_ : cases_)->is_at_end()) {
    return std::nullopt;
  }
  std::optional<Failure> failure;
  if (only_ == Only::failed) {
    failure = take_failure(*failures_);
    cases_->go_to(failure->offset);
  }
  const Head head = take_head(*cases_);
  TestCase test = take_case(*cases_, head);
  if (test.result == TestResult::failed) {
    test.failing_since = (failure ? *failure : take_failure(*failures_)).since;
    test.is_flaky |= std::ranges::binary_search(passed_in_peers_, head.key);
  } else if (test.result == TestResult::passed) {
    test.is_flaky |= std::ranges::binary_search(failed_in_peers_, head.key);
  }
  return test;
}

}  // namespace drover
