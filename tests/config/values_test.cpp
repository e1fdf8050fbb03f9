// Label expressions, units, names and variables.
#include "config/labels.hpp"
#include "config/limits.hpp"
#include "config/percent.hpp"
#include "config/rules.hpp"
#include "config/units.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

using namespace std::chrono_literals;

bool labels_match(const std::string& expression, const std::set<std::string>& labels) {
  return LabelExpression::parse(expression).matches(labels);
}

std::string fault_in_labels(const std::string& expression) {
  return refusal([&] { LabelExpression::parse(expression); });
}

TEST_CASE("a blank label expression matches every agent") {
  CHECK(labels_match("", {}));
  CHECK(labels_match(" \t", {"linux"}));
}

TEST_CASE("label operators bind in the order !, &&, ||, ->, <->, and from the left") {
  CHECK_FALSE(labels_match("!a && b", {}));
  CHECK(labels_match("a || b && c", {"a"}));
  CHECK_FALSE(labels_match("(a || b) && c", {"a"}));
  CHECK_FALSE(labels_match("a || b -> c", {"a"}));
  CHECK_FALSE(labels_match("a -> b <-> c", {}));
  CHECK_FALSE(labels_match("a -> b -> c", {}));
}

TEST_CASE("a label may hold dashes, and in quotes nearly anything") {
  CHECK(labels_match("x86-64&&jdk-17.0", {"x86-64", "jdk-17.0"}));
  CHECK_FALSE(labels_match("a-b->c", {"a-b"}));
  CHECK(labels_match(R"x("osx (10.11)" && 'a&b' && "say \"hi\"")x",
                     {"osx (10.11)", "a&b", "say \"hi\""}));
  CHECK_FALSE(labels_match("Linux", {"linux"}));
}

TEST_CASE("a wrong label expression says what is wrong and where") {
  CHECK(
      fault_in_labels("linux && ") ==
      R"(in the label expression "linux && ", at column 10: expected a label, but found the end)");
  CHECK(fault_in_labels("a & b") == Mentions{R"(column 3: expected &&, ||, -> or <->, but found)"});
  CHECK(fault_in_labels("é b") == Mentions{"column 3: expected &&"});
  CHECK(fault_in_labels("a,b") == Mentions{"column 2: expected &&"});
  CHECK(fault_in_labels("a && (b || c") == Mentions{R"(column 6: this "(" is never closed)"});
  CHECK(fault_in_labels("a)") == Mentions{"column 2: this \")\" closes nothing"});
  CHECK(fault_in_labels("a || \"b") == Mentions{"column 6: this quote is never closed"});
  CHECK(fault_in_labels("a || \"\"") == Mentions{"column 6: \"\" is not a valid label"});
}

TEST_CASE("a label expression has a limit on its length and its depth") {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '(') + "a" + std::string(depth, ')');
  };
  CHECK(labels_match(nested(limits::label_expression_depth), {"a"}));
  CHECK(fault_in_labels(nested(limits::label_expression_depth + 1)) == Mentions{"32 deep"});
  CHECK(fault_in_labels(std::string(4000, '!') + "a") == Mentions{"32 deep"});

  std::string longest = "a";
  while (longest.size() < limits::label_expression_bytes) {
    longest += "||b";
  }
  CHECK(labels_match(longest, {"a"}));
  CHECK(fault_in_labels(longest + " ") == Mentions{"the limit is 4096"});
}

TEST_CASE("durations are read in their usual spellings") {
  for (const char* text : {"90m", "1h30m", "1h 30min", "1.5h", "1.5 Hours", "5400s", "5400000ms"}) {
    CHECK(parse_duration(text) == 90min);
  }
  CHECK(parse_duration("2w") == 14 * 24h);
  CHECK(parse_duration("0") == 0s);
  for (const char* text : {"", "30", "1h30", "m", "-1s", "1.2.3s", "1e3s", "5 months", "1,5h"}) {
    CHECK(refusal([&] { parse_duration(text); }) == Mentions{"is not a duration"});
  }
  CHECK(refusal([] { parse_duration("18446744073709551617s"); }) == Mentions{"too long"});
}

TEST_CASE("sizes are read in their usual spellings") {
  CHECK(parse_size("512") == 512);
  CHECK(parse_size("10MB") == 10'000'000);
  CHECK(parse_size("0.1 kb") == 100);
  for (const char* text : {"1.5GiB", "1536 MiB", "1.5g", "1536Mi"}) {
    CHECK(parse_size(text) == 1536 * mebibyte);
  }
  for (const char* text : {"", "GiB", "-1", "1.5", "1 GiB 2", "1XB", "0x10"}) {
    CHECK(refusal([&] { parse_size(text); }) == Mentions{"is not a size"});
  }
  CHECK(refusal([] { parse_size("16777216TiB"); }) == Mentions{"too large"});
}

TEST_CASE("rounding for the eye carries into the next unit") {
  CHECK(describe_duration(-5ms) == "0 ms");
  CHECK(describe_duration(999ms) == "999 ms");
  CHECK(describe_duration(1840ms) == "1.8 s");
  CHECK(describe_duration(9960ms) == "10 s");
  CHECK(describe_duration(59'600ms) == "1 min");
  CHECK(describe_duration(125s) == "2 min 5 s");
  CHECK(describe_duration(1h + 59min + 45s) == "2 h");
  CHECK(describe_duration(50h) == "2 d 2 h");
  CHECK(describe_size(512) == "512 B");
  CHECK(describe_size(1536 * kibibyte) == "1.5 MiB");
  CHECK(describe_size(mebibyte - 1) == "1 MiB");
  CHECK(describe_size(UINT64_MAX) == "16 EiB");
}

TEST_CASE("a name is safe as a file name, in a URL and as an argument") {
  CHECK_NOTHROW(check_name("job", "Web_app-2.1"));
  CHECK_NOTHROW(check_name("job", std::string(64, 'a')));
  for (const std::string& name : std::vector<std::string>{"", ".", "..", "-f", "a/b", "a b", "a%2f",
                                                          "é", "a\n", std::string(65, 'a')}) {
    CHECK(refusal([&] { check_name("agent", name); }) == Mentions{"is not a valid agent name"});
  }
}

TEST_CASE("a label is printable, and survives a list with commas") {
  CHECK_NOTHROW(check_label("größe 2"));
  for (const char* label : {"", "a,b", " a", "a ", "a\x1b", "\xff", "\xc2\x9b"}) {
    CHECK(refusal([&] { check_label(label); }) == Mentions{"is not a valid label"});
  }
}

TEST_CASE("variables fit what Linux hands a program") {
  const auto fault_in = [](const Variables& variables) {
    return refusal([&] { check_variables("env", variables); });
  };
  const std::string longest(128 * kibibyte - sizeof "A=", 'x');
  CHECK(fault_in({{"A", longest}}) == "accepted");
  CHECK(fault_in({{"AB", longest}}) == Mentions{"at most 131071"});
  CHECK(fault_in({{"A", longest}, {"B", longest}, {"C", longest}}) == Mentions{"in all"});
  CHECK(fault_in({{"A", "\xff"}}) == Mentions{"not UTF-8"});
  for (const char* name : {"", "1A", "A=B", "a.b"}) {
    CHECK(fault_in({{name, ""}}) == Mentions{"can't name a variable"});
  }
  Variables many;
  while (many.size() <= limits::exec_list_length) {
    many["V" + std::to_string(many.size())];
  }
  CHECK(fault_in(many) == Mentions{"the limit is 4096"});
}

TEST_CASE("given parameters replace the defaults, and must be the job's own") {
  const Job job{.name = "job", .parameters = {{"TARGET", {"all"}}, {"WHO", {"nobody"}}}};
  CHECK(fill_parameters(job, {{"WHO", ""}}) == Variables{{"TARGET", "all"}, {"WHO", ""}});
  CHECK(refusal([&] {
          fill_parameters(job, {{"target", "x"}});
        }) == R"(job "job" has no parameter "target": did you mean "TARGET"?)");
  CHECK(refusal([&] { fill_parameters({}, {{"PATH", "x"}}); }) == Mentions{"declare it"});
  CHECK(refusal([&] { fill_parameters(job, {{"WHO", {"\0", 1}}}); }) == Mentions{"NUL"});
}

TEST_CASE("only known variables are expanded, once, and within a bound") {
  const Variables variables{{"A", "${B}"}, {"B", "b"}, {"LARGE", std::string(100'000, 'x')}};
  CHECK(expand_variables("<${A}${B}>", variables) == "<${B}b>");
  CHECK(expand_variables("$B ${C} ${B:-x} ${} ${${B}} ${B", variables) ==
        "$B ${C} ${B:-x} ${} ${b} ${B");
  CHECK(refusal([&] { expand_variables("${LARGE}${LARGE}", variables); }) == Mentions{"grows"});
}

TEST_CASE("any byte is put in a URL as two digits, unless it is plain or spared") {
  CHECK(percent_encode("é a/+~", "/") == "%C3%A9%20a/%2B~");
  CHECK(percent_decode("%c3%A9+") == "é+");
}

}  // namespace
}  // namespace drover::test
