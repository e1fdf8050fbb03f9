// The results of tests, as an attempt's report holds them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "messages/ids.hpp"
#include "messages/names.hpp"

namespace drover {

/// From best to worst.
enum class TestResult : std::uint8_t { passed, skipped, failed };

constexpr auto names(TestResult) {
  return std::to_array<std::string_view>({"passed", "skipped", "failed"});
}

struct TestCase {
  std::string suite;
  std::string class_name;
  std::string name;
  TestResult result = TestResult::passed;
  std::string message;
  std::string details;  ///< A failure's stack trace, or the like.
  Duration duration{};
  bool is_flaky = false;  ///< It has both failed and passed, in one build or on one commit.
  std::optional<std::uint64_t> failing_since;  ///< A build's number.

  bool operator==(const TestCase&) const = default;
};

struct TestCounts {
  std::uint64_t passed = 0;
  std::uint64_t failed = 0;
  std::uint64_t skipped = 0;
  Duration duration{};  ///< The sum of the cases'.

  std::uint64_t total() const { return passed + failed + skipped; }

  TestCounts& operator+=(const TestCounts& more) {
    passed += more.passed;
    failed += more.failed;
    skipped += more.skipped;
    duration += more.duration;
    return *this;
  }

  bool operator==(const TestCounts&) const = default;
};

constexpr std::uint64_t test_case_limit = 1'000'000;  ///< For one build.

}  // namespace drover
