// What other reports say about a report's tests. Memory grows only with failed tests, by a few
// numbers each. Another report that is missing or damaged says nothing.
#pragma once

#include <vector>

#include "actors/streams/reports/format.hpp"

namespace drover::test_report {

/// The tests that failed in one report.
class FailedTests {
 public:
  FailedTests() = default;
  explicit FailedTests(const fs::path& file);

  /// The build since which the test had failed, if it is one of them.
  std::optional<std::uint64_t> since(TestKey key) const;

 private:
  std::vector<std::pair<TestKey, std::uint64_t>> tests_;  ///< Sorted.
};

/// Sorted, and no more than a report may have cases. Reads only the lists of failures.
std::vector<TestKey> failed_in_any(const std::vector<fs::path>& files);

/// Those of the sorted `keys` that passed in one of the files. Reads no more than it must.
std::vector<TestKey> passed_in_any(const std::vector<fs::path>& files, std::vector<TestKey> keys);

}  // namespace drover::test_report
