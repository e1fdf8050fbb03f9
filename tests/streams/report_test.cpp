// What the master makes of a test report, alone and beside others.
#include <algorithm>

#include "tests/streams/reported.hpp"

namespace drover::test {
namespace {

using enum TestResult;

/// One case for each letter, which is also its name: a capital fails, and a digit is skipped.
std::string encode(std::string_view letters) {
  std::string bytes(test_report::format);
  for (const char letter : letters) {
    test_report::append_case(bytes, {.name = {static_cast<char>(std::tolower(letter))},
                                     .result = std::isupper(letter)   ? failed
                                               : std::isdigit(letter) ? skipped
                                                                      : passed,
                                     .message = "why"});
  }
  return bytes;
}

/// Each case's name, the build since which it fails, and a tilde if it is flaky.
std::string summary(TestReport report) {
  std::string text;
  for (const TestCase& test : read_all(std::move(report))) {
    text += test.name + (test.failing_since ? std::to_string(*test.failing_since) : "") +
            (test.is_flaky ? "~" : "");
  }
  return text;
}

struct Builds {
  fs::path add(std::uint64_t number, std::string_view letters,
               const std::optional<fs::path>& previous = {}) {
    const fs::path file = scratch.write(std::to_string(number) + ".tests", encode(letters));
    verify_report(file, number, previous);
    return file;
  }

  static void remove(const fs::path& file) {
    fs::remove(file);
    fs::remove(failures_beside(file));
  }

  Scratch scratch;
};

TEST_CASE_FIXTURE(Builds, "a test fails since the first build of its run of failures") {
  const fs::path second = add(2, "AbC", add(1, "ABc"));
  const fs::path third = add(3, "CBAd", second);
  CHECK(summary(TestReport(third, {})) == "c2b3a1d");
  CHECK(summary(TestReport(third, {}, TestReport::Only::failed)) == "c2b3a1");
  remove(second);
  CHECK(verify_report(third, 3, second) == TestCounts{.passed = 1, .failed = 3});
  CHECK(summary(TestReport(third, {})) == "c2b3a1d");
  CHECK(summary(TestReport(add(4, "A", second), {})) == "a4");
}

TEST_CASE("a test's suite, class and name are told apart") {
  CHECK(test_report::key_of({.suite = "a"}) != test_report::key_of({.class_name = "a"}));
  CHECK(test_report::key_of({.class_name = "ab"}) !=
        test_report::key_of({.class_name = "a", .name = "b"}));
}

TEST_CASE_FIXTURE(Builds, "a test is flaky if a peer has the opposite result") {
  const fs::path damaged = add(4, "b");
  replace_file(failures_beside(damaged), "nonsense");
  const std::vector peers{scratch / "gone.tests", damaged, add(2, "aBd"), add(3, "AC"),
                          scratch.write("unverified.tests", encode("b"))};
  const fs::path file = add(1, "ABcdE");
  CHECK(summary(TestReport(file, peers)) == "a1~b1c~de1");
  CHECK(summary(TestReport(file, peers, TestReport::Only::failed)) == "a1~b1e1");
}

TEST_CASE_FIXTURE(Builds, "a test report that is missing or not verified is empty") {
  CHECK(summary(TestReport(scratch / "1.tests", {})) == "");
  CHECK(summary(TestReport(scratch.write("1.tests", encode("a")), {})) == "");
}

TEST_CASE_FIXTURE(Builds, "an open test report outlasts its files") {
  const fs::path file = add(1, "Ab");
  const fs::path peer = add(2, "aB");
  TestReport report(file, {peer});
  remove(file);
  remove(peer);
  CHECK(summary(std::move(report)) == "a1~b~");
}

TEST_CASE_FIXTURE(Builds, "a test report of many blocks is read in both ways") {
  std::string letters;
  std::string expected;
  for (int index = 0; index < 20'000; ++index) {
    letters += "A0";
    expected += "a1";
  }
  const fs::path file = add(1, letters);
  CHECK(read_all(TestReport(file, {})).size() == letters.size());
  CHECK(summary(TestReport(file, {}, TestReport::Only::failed)) == expected);
}

TEST_CASE_FIXTURE(Builds, "a test report cut at any byte is refused or read as a prefix") {
  const std::string bytes = encode("aB0C");
  for (std::size_t size = 0; size <= bytes.size(); ++size) {
    remove(scratch / "1.tests");
    const fs::path file = scratch.write("1.tests", bytes.substr(0, size));
    const std::string verdict = refusal([&] { verify_report(file, 1, std::nullopt); });
    const std::string read = summary(TestReport(file, {}));
    CHECK(std::string("ab10c1").starts_with(read));
    CHECK((verdict == "accepted" || (has(verdict, "is damaged") && read.empty())));
  }
}

TEST_CASE_FIXTURE(Builds, "a test report with any byte out of range is refused") {
  const std::string sound = encode("A");
  const std::size_t low_duration = test_report::format.size() + 8;
  for (std::size_t at = 0; at < sound.size(); ++at) {
    std::string bytes = sound;
    bytes[at] = static_cast<char>(~bytes[at]);
    const fs::path file = scratch.write("1.tests", bytes);
    const bool is_harmless = at >= low_duration && at < low_duration + 4;
    CAPTURE(at);
    CHECK((refusal([&] { verify_report(file, 1, std::nullopt); }) == "accepted") == is_harmless);
  }
}

TEST_CASE_FIXTURE(Builds, "a fault of the disk is not blamed on the test report") {
  fs::create_directory(scratch / "1.failures");
  CHECK_THROWS_AS(add(1, "a"), std::system_error);
}

}  // namespace
}  // namespace drover::test
