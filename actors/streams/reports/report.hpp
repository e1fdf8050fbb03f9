// The master's side of a test report: checking what an agent sent, and reading it back. Everything
// here blocks. No more than one case is in memory at a time, beside a few numbers for each failure.
#pragma once

#include <vector>

#include "actors/streams/reports/cursors.hpp"

namespace drover {

/// Checks a report and writes its list of failures, unsynced. `previous` is the same stage's report
/// in the latest earlier build that had one, and may have gone. Safe to repeat. Throws Error for a
/// fault in the report, and std::system_error for one of the disk.
TestCounts verify_report(const fs::path& file, std::uint64_t build_number,
                         const std::optional<fs::path>& previous);

/// A report that is missing or not verified reads as empty. Once open, it outlasts its files.
class TestReport {
 public:
  enum class Only : std::uint8_t { all, failed };

  /// `peers` are the same stage's other reports, in this build or on this commit, and may have
  /// gone. A test is flaky if it failed here and passed there, or the other way round.
  TestReport(const fs::path& file, std::vector<fs::path> peers, Only only = Only::all);

  /// In the order in which they were written.
  std::optional<TestCase> next();

 private:
  Only only_;
  std::optional<test_report::ByteCursor> failures_;
  std::optional<test_report::ByteCursor> cases_;
  std::vector<test_report::TestKey> passed_in_peers_;  ///< Sorted. Only tests that failed here.
  std::vector<test_report::TestKey> failed_in_peers_;  ///< Sorted.
};

}  // namespace drover
