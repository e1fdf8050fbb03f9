// A report carries an attempt's test cases from its keeper to the master, which stores it as it
// came.
//
//     "DRVTEST1", and then for each case:
//     its key (8 bytes), milliseconds (8), the result (1), 1 if flaky (1), five lengths (2 each) │
//     the suite │ the class │ the name │ the message │ the details
//
// Numbers are little-endian and texts are UTF-8. The key is a hash of the suite, class and name, by
// which a test is known in other reports. The master adds the list of failures:
//
//     "DRVFAIL1", and then for each failed case, in the report's order:
//     its key (8), its offset in the report (8), the build since which it has failed (8)
//
// A keeper outlives an upgrade of its agent, so later programs must go on reading this version.
#pragma once

#include <string>
#include <string_view>

#include "actors/platform/file.hpp"
#include "messages/result.hpp"
#include "messages/test_report.hpp"

namespace drover {

/// The list of a report's failures, which exists once the report has been verified.
inline fs::path failures_beside(fs::path file) { return file.replace_extension(".failures"); }

namespace test_report {

constexpr std::string_view format = "DRVTEST1";
constexpr std::string_view failures_format = "DRVFAIL1";
constexpr std::size_t head_size = 28;
/// How much of a file is in memory at a time.
constexpr std::size_t block_size = 256 * kibibyte;

// For one case. Longer texts are cut.
constexpr std::size_t name_limit = kibibyte;  ///< For each of the suite, the class and the name.
constexpr std::size_t message_limit = 4 * kibibyte;
constexpr std::size_t details_limit = 16 * kibibyte;
constexpr Duration duration_limit = std::chrono::days(365);

// For one report. Cases go without messages or details once those have used up their room.
constexpr std::uint64_t file_limit = 100'000;
constexpr std::uint64_t messages_room = 64 * mebibyte;
constexpr std::uint64_t details_room = 64 * mebibyte;
constexpr std::uint64_t size_limit =
    format.size() + test_case_limit * (head_size + 3 * name_limit) + messages_room + details_room;

/// If two tests ever share one, the harm is a wrong `is_flaky` or `failing_since`.
enum class TestKey : std::uint64_t {};
TestKey key_of(const TestCase& test);

/// All that comes before a case's texts.
struct Head {
  TestKey key{};
  Duration duration{};
  TestResult result = TestResult::passed;
  bool is_flaky = false;
  std::array<std::size_t, 5> lengths{};

  std::size_t texts_size() const;
};

/// The case must be within the limits.
void append_case(std::string& bytes, const TestCase& test);
/// Takes `head_size` bytes. Throws Error if they pass a limit or mean nothing.
Head decode_head(std::string_view bytes);
TestCase decode_case(const Head& head, std::string_view texts);

void add_to(TestCounts& counts, const TestCase& test);
Error damaged(const std::string& how);

}  // namespace test_report
}  // namespace drover
