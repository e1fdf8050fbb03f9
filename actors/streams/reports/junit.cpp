#include "actors/streams/reports/junit.hpp"

#include <algorithm>
#include <charconv>
#include <vector>

#include "actors/streams/reports/format.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

/// What a child of a case says about it. The last of these that a case has gives it its message.
enum class Verdict : std::uint8_t { none, flaky, skipped, failed_again, failed };

Verdict verdict_of(std::string_view element) {
  return element == "failure" || element == "error"             ? Verdict::failed
         : element == "rerunFailure" || element == "rerunError" ? Verdict::failed_again
         : element == "skipped"                                 ? Verdict::skipped
         : element == "flakyFailure" || element == "flakyError" ? Verdict::flaky
                                                                : Verdict::none;
}

TestResult test_result_of(Verdict verdict) {
  return verdict >= Verdict::failed_again ? TestResult::failed
         : verdict == Verdict::skipped    ? TestResult::skipped
                                          : TestResult::passed;
}

TestResult result_of_status(std::string_view status) {
  return status == "fail" || status == "failed"                              ? TestResult::failed
         : status == "notrun" || status == "disabled" || status == "skipped" ? TestResult::skipped
                                                                             : TestResult::passed;
}

struct OpenCase {
  TestCase test;
  Verdict verdict = Verdict::none;
  CaseText message{test_report::message_limit};
  CaseText type{test_report::message_limit};  ///< Of an exception.
  CaseText details{test_report::details_limit};
};

class Reader : public xml::Handler {
 public:
  Reader(const Mask& mask, const std::function<void(TestCase)>& take) : mask_(mask), take_(take) {}

  void open(std::string_view name, const xml::Attributes& attributes) override {
    roles_.push_back(enter(name, attributes));
  }

  void add_text(std::string_view piece) override {
    if (roles_.back() == Role::details || roles_.back() == Role::suite_error) {
      cases_.back().details.add(piece);
    }
  }

  void close() override {
    if (roles_.back() == Role::suite) {
      suites_.pop_back();
    } else if (roles_.back() == Role::test || roles_.back() == Role::suite_error) {
      take_(finish(cases_.back()));
      cases_.pop_back();
    }
    roles_.pop_back();
  }

  bool is_junit() const { return is_junit_; }

 private:
  enum class Role : std::uint8_t { other, suite, test, suite_error, details };

  Role enter(std::string_view name, const xml::Attributes& attributes) {
    const Role parent = roles_.back();
    if (name == "testsuite" || name == "testsuites") {
      is_junit_ = true;
      // The name of a whole run is no suite's, and may hold a date.
      const std::string_view suite = name == "testsuite" ? attributes["name"] : "";
      suites_.push_back(suite.empty() ? suites_.back() : masked_name(suite));
      return Role::suite;
    }
    if (name == "testcase") {
      is_junit_ = true;
      cases_.push_back({{.suite = suites_.back(),
                         .class_name = masked_name(attributes["classname"]),
                         .name = masked_name(attributes["name"]),
                         .result = result_of_status(attributes["status"]),
                         .duration = parse_junit_time(attributes["time"])}});
      return Role::test;
    }
    if (parent == Role::suite && verdict_of(name) == Verdict::failed) {
      cases_.push_back({{.suite = suites_.back(), .name = suites_.back()}});
      enter_child(cases_.back(), name, attributes);
      return Role::suite_error;
    }
    if (parent == Role::test) {
      return enter_child(cases_.back(), name, attributes);
    }
    return parent == Role::details && name == "stackTrace" ? Role::details : Role::other;
  }

  static Role enter_child(OpenCase& open, std::string_view name,
                          const xml::Attributes& attributes) {
    if (name == "system-out") {  // CTest says nothing else about a failure.
      const bool is_needed = open.verdict == Verdict::failed && open.details.is_blank();
      return is_needed ? Role::details : Role::other;
    }
    const Verdict verdict = verdict_of(name);
    if (verdict == Verdict::none || verdict < open.verdict) {
      return Role::other;
    }
    if (verdict == open.verdict) {
      open.details.add("\n\n");
    } else {
      open.verdict = verdict;
      open.message = CaseText(test_report::message_limit, attributes["message"]);
      open.type = CaseText(test_report::message_limit, attributes["type"]);
      open.details = CaseText(test_report::details_limit);
    }
    return Role::details;
  }

  TestCase finish(OpenCase& open) const {
    TestCase test = std::move(open.test);
    test.result = std::max(test.result, test_result_of(open.verdict));
    test.is_flaky = test.result == TestResult::passed && open.verdict == Verdict::flaky;
    test.details = wording::trim(open.details.masked(mask_));
    test.message = wording::trim(open.message.masked(mask_));
    if (test.message.empty()) {
      const auto line = std::string_view(test.details).substr(0, test.details.find('\n'));
      test.message =
          line.empty()
              ? open.type.masked(mask_)
              : std::string(wording::trim(wording::cut_text(line, test_report::message_limit)));
    }
    return test;
  }

  std::string masked_name(std::string_view name) const {
    return CaseText(test_report::name_limit, name).masked(mask_);
  }

  const Mask& mask_;
  const std::function<void(TestCase)>& take_;
  std::vector<Role> roles_{Role::other};  ///< Of the document and its open elements.
  std::vector<std::string> suites_{""};
  std::vector<OpenCase> cases_;
  bool is_junit_ = false;
};

}  // namespace

void read_junit(const std::function<std::string_view()>& read, const Mask& mask,
                const std::function<void(TestCase)>& take) {
  Reader reader(mask, take);
  xml::parse(read, reader);
  if (!reader.is_junit()) {
    throw xml::Fault("it is not JUnit XML, as it has no <testsuite>");
  }
}

Duration parse_junit_time(std::string_view seconds) {
  constexpr std::size_t longest = 64;
  seconds = wording::trim(seconds).substr(0, longest);
  // The last separator is the decimal one, unless it repeats as in "1,234,567".
  const std::size_t last = seconds.find_last_of(",.");
  std::string plain;
  for (std::size_t index = 0; index < seconds.size(); ++index) {
    if (seconds[index] != ',' && seconds[index] != '.') {
      plain += seconds[index];
    } else if (index == last && seconds.find(seconds[index]) == last) {
      plain += '.';
    }
  }
  double number = 0;
  std::from_chars(plain.data(), plain.data() + plain.size(), number);
  const std::chrono::duration<double> time(number);
  const bool makes_sense = number > 0 && time < test_report::duration_limit;
  return makes_sense ? std::chrono::round<Duration>(time) : Duration{};
}

}  // namespace drover
