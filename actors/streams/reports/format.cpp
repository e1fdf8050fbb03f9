#include "actors/streams/reports/format.hpp"

#include <numeric>

namespace drover::test_report {
namespace {

constexpr std::array text_fields{&TestCase::suite, &TestCase::class_name, &TestCase::name,
                                 &TestCase::message, &TestCase::details};
constexpr std::array text_limits{name_limit, name_limit, name_limit, message_limit, details_limit};

void append_number(std::string& bytes, std::uint64_t number, std::size_t size) {
  for (std::size_t index = 0; index < size; ++index) {
    bytes += static_cast<char>(number >> (8 * index));
  }
}

std::uint64_t take_number(std::string_view& bytes, std::size_t size) {
  std::uint64_t number = 0;
  for (std::size_t index = 0; index < size; ++index) {
    number |= std::uint64_t{static_cast<unsigned char>(bytes[index])} << (8 * index);
  }
  bytes.remove_prefix(size);
  return number;
}

}  // namespace

TestKey key_of(const TestCase& test) {
  // FNV-1a, because keys are stored and std::hash may change.
  constexpr std::uint64_t prime = 0x100000001b3;
  constexpr std::uint64_t separator = 0xff;  // Never a byte of UTF-8.
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::string* text : {&test.suite, &test.class_name, &test.name}) {
    for (const char byte : *text) {
      hash = (hash ^ static_cast<unsigned char>(byte)) * prime;
    }
    hash = (hash ^ separator) * prime;
  }
  return TestKey{hash};
}

std::size_t Head::texts_size() const { return std::reduce(lengths.begin(), lengths.end()); }

void append_case(std::string& bytes, const TestCase& test) {
  append_number(bytes, static_cast<std::uint64_t>(key_of(test)), 8);
  append_number(bytes, static_cast<std::uint64_t>(test.duration.count()), 8);
  append_number(bytes, static_cast<std::uint64_t>(test.result), 1);
  append_number(bytes, test.is_flaky ? 1 : 0, 1);
  for (const auto field : text_fields) {
    append_number(bytes, (test.*field).size(), 2);
  }
  for (const auto field : text_fields) {
    bytes += test.*field;
  }
}

Head decode_head(std::string_view bytes) {
  const auto take = [&](std::size_t size, auto most) {
    const std::uint64_t number = take_number(bytes, size);
    if (number > static_cast<std::uint64_t>(most)) {
      throw damaged("a case has a result, a duration or a length that none may have");
    }
    return number;
  };
  Head head{.key = TestKey{take_number(bytes, 8)},
            .duration = Duration(take(8, duration_limit.count())),
            .result = static_cast<TestResult>(take(1, TestResult::failed)),
            .is_flaky = take(1, 1) == 1};
  for (std::size_t index = 0; index < text_limits.size(); ++index) {
    head.lengths[index] = take(2, text_limits[index]);
  }
  return head;
}

TestCase decode_case(const Head& head, std::string_view texts) {
  TestCase test{.result = head.result, .duration = head.duration, .is_flaky = head.is_flaky};
  for (std::size_t index = 0; index < text_fields.size(); ++index) {
    test.*text_fields[index] = texts.substr(0, head.lengths[index]);
    texts.remove_prefix(head.lengths[index]);
  }
  return test;
}

void add_to(TestCounts& counts, const TestCase& test) {
  ++(test.result == TestResult::passed   ? counts.passed
     : test.result == TestResult::failed ? counts.failed
                                         : counts.skipped);
  counts.duration += test.duration;
}

Error damaged(const std::string& how) {
  return {Error::Kind::conflict, "the test report is damaged: " + how};
}

}  // namespace drover::test_report
