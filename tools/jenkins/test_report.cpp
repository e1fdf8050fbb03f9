#include "tools/jenkins/test_report.hpp"

#include <fmt/core.h>

#include <utility>

#include "tools/http/routes/stage_choice.hpp"
#include "tools/http/routes/test_routes.hpp"

namespace drover::jenkins {
namespace {

/// Takes each run of cases with one stage and one suite's name as a suite. It only goes forward.
class Suites {
 public:
  explicit Suites(http::TestCursor cursor) : cursor_(std::move(cursor)) {}

  /// False if there is no such suite.
  bool enter(std::size_t index) {
    for (; entered_ <= index; ++entered_) {
      if (entered_ == 0) {
        ahead_ = cursor_.next();
      } else {
        finish();
      }
      if (!ahead_) {
        return false;
      }
      current_ = {ahead_->suite, cursor_.stage()};
    }
    return true;
  }

  const std::string& name() const { return current_.name; }
  const std::string& stage() const { return current_.stage; }

  std::optional<TestCase> case_at(std::size_t index) {
    while (ahead_ && ahead_->suite == current_.name && cursor_.stage() == current_.stage) {
      auto test = std::exchange(ahead_, cursor_.next());
      current_.duration += test->duration;
      if (current_.cases_read++ == index) {
        return test;
      }
    }
    return std::nullopt;
  }

  /// Passes the suite's other cases, and gives the time that all of them took.
  Duration finish() {
    case_at(SIZE_MAX);
    return current_.duration;
  }

 private:
  struct Suite {
    std::string name;
    std::string stage;
    std::size_t cases_read = 0;
    Duration duration{};
  };

  http::TestCursor cursor_;
  std::optional<TestCase> ahead_;
  std::size_t entered_ = 0;
  Suite current_;
};

double seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

Object case_of(const TestCase& test, std::uint64_t build_number) {
  const bool has_failed = test.result == TestResult::failed;
  const bool is_skipped = test.result == TestResult::skipped;
  const std::uint64_t since = has_failed ? test.failing_since.value_or(build_number) : 0;
  return {"",
          {{"age", has_failed ? build_number - since + 1 : 0},
           {"className", test.class_name},
           {"duration", seconds(test.duration)},
           {"errorDetails", has_failed ? text_or_null(test.message) : Value()},
           {"errorStackTrace", has_failed ? text_or_null(test.details) : Value()},
           {"failedSince", since},
           {"name", test.name},
           {"skipped", is_skipped},
           {"skippedMessage", is_skipped ? text_or_null(test.message) : Value()},
           {"status", has_failed   ? "FAILED"
                      : is_skipped ? "SKIPPED"
                                   : "PASSED"},
           {"stderr", {}},
           {"stdout", {}}}};
}

Object current_suite(const std::shared_ptr<Suites>& suites, std::uint64_t build_number,
                     bool has_stages) {
  const Value::Sequence cases{[suites, build_number](std::size_t index) {
    const auto test = suites->case_at(index);
    return test ? case_of(*test, build_number) : Value();
  }};
  return {"",
          {{"cases", cases},
           // Properties are computed in the order of their names, so the cases have had their turn.
           {"duration", [suites] { return seconds(suites->finish()); }},
           {"enclosingBlockNames", has_stages ? List{suites->stage()} : List()},
           {"name", suites->name()}}};
}

}  // namespace

std::optional<Object> test_action(const Farm& farm, const BuildRecord& build) {
  const TestCounts counts = tests_of(http::finished_attempts_in(farm, {}, build));
  if (counts.total() == 0) {
    return std::nullopt;
  }
  return Object{"hudson.tasks.junit.TestResultAction",
                {{"failCount", counts.failed},
                 {"skipCount", counts.skipped},
                 {"totalCount", counts.total()},
                 {"urlName", "testReport"}}};
}

Object test_report(const Farm& farm, const BuildRecord& build) {
  const auto attempts = http::finished_attempts_in(farm, {}, build);
  const TestCounts counts = tests_of(attempts);
  if (counts.total() == 0) {
    throw Error(Error::Kind::not_found,
                fmt::format("{} has no test results{}", build.name.text(),
                            build.outcome ? "; a job names its reports under `tests`" : " so far"));
  }
  const Value::Sequence all{
      [suites = std::make_shared<Suites>(http::TestCursor(farm, build, attempts)),
       number = build.name.number, has_stages = build.has_stages](std::size_t index) {
        return suites->enter(index) ? current_suite(suites, number, has_stages) : Value();
      }};
  return {"hudson.tasks.junit.TestResult",
          {{"duration", seconds(counts.duration)},
           {"empty", false},
           {"failCount", counts.failed},
           {"passCount", counts.passed},
           {"skipCount", counts.skipped},
           {"suites", all}}};
}

}  // namespace drover::jenkins
