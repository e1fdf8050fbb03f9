#include <doctest/doctest.h>
#include <rapidcheck.h>

#include <algorithm>

#include "config/jobs/job_file.hpp"
#include "config/labels.hpp"
#include "config/limits.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover::test {
namespace {

/// From `least` to `most`, however small the case is meant to be.
std::int64_t any(std::int64_t least, std::int64_t most) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

std::size_t any_below(std::size_t end) {
  return static_cast<std::size_t>(any(0, static_cast<std::int64_t>(end) - 1));
}

bool maybe() { return any(0, 1) == 1; }

std::string any_text() {
  const std::array pieces{"a",    " ", "\"", "\\", "\n",   "\r",
                          "\x01", "é", "😀", "//", "${A}", "1.10"};
  std::string text;
  for (std::size_t count = any_below(6); count > 0; --count) {
    text += pieces.at(any_below(pieces.size()));
  }
  return text;
}

Action any_action() {
  if (maybe()) {
    return ShellStep{any_text()};
  }
  const ClassPathFile file{"lib/" + std::to_string(any(0, 99)),
                           Digest{{static_cast<std::uint8_t>(any(0, 255))}},
                           any_below(limits::size), maybe()};
  return JavaStep{.patterns = {"x" + any_text()},
                  .class_path = {{"link"}, {file}, {{"link", file.path}}},
                  .main = "a.Main",
                  .options = {any_text(), any_text()},
                  .arguments = {any_text(), any_text()},
                  .home = any_text(),
                  .stream = maybe()};
}

Step any_step() {
  return maybe()
             ? Step{any_action()}
             : Step{
                   any_action(), "a name", "a/folder", {{"E", any_text()}}, Duration(any(1, 9999))};
}

Job any_job() {
  Job job{.name = std::to_string(any(0, 999)),
          .description = any_text(),
          .parameters = {{"A", {any_text()}}, {"b", {any_text(), {}, any_text()}}},
          .keep = {static_cast<std::uint32_t>(any(1, 1'000'000))},
          .priority = static_cast<int>(any(-limits::priority, limits::priority))};
  static_cast<Work&>(job) = {
      .labels = maybe() ? "" : "a && \"b c\"",
      .environment = {{"_", any_text()}},
      .log_limit = 1 + any_below(limits::size),
      .steps = {any_step(), any_step()},
      .retries_when_failed = static_cast<std::uint32_t>(any(0, limits::retries)),
      .retries_when_lost = static_cast<std::uint32_t>(any(0, limits::retries)),
      .clean = maybe(),
      .leave_running = maybe()};
  if (maybe()) {
    job.timeout = Duration(any(1, limits::duration.count()));
    job.log_policy = static_cast<LogPolicy>(any(0, 2));
    job.finally = {any_step()};
  }
  if (maybe()) {
    job.keep.age = std::chrono::hours(any(1, 1000));
    job.max_concurrent = static_cast<std::uint32_t>(any(1, 1000));
  }
  return job;
}

struct Formula {
  std::string text;
  bool holds = false;
  std::size_t tightness = 4;
};

/// With no more parentheses than precedence needs. Only the label "yes" is taken to hold.
Formula any_formula(int depth) {
  const auto grouped = [](const Formula& part, std::size_t tightness) {
    return part.tightness < tightness ? "(" + part.text + ")" : part.text;
  };
  const std::size_t kind = depth == 0 ? 5 : any_below(6);
  if (kind == 5) {
    return maybe() ? Formula{"yes", true} : Formula{"no", false};
  }
  const Formula left = any_formula(depth - 1);
  if (kind == 4) {
    return {"!" + grouped(left, 4), !left.holds};
  }
  const Formula right = any_formula(depth - 1);
  const std::array signs{"<->", "->", " || ", "&&"};
  const std::array results{left.holds == right.holds, !left.holds || right.holds,
                           left.holds || right.holds, left.holds && right.holds};
  return {grouped(left, kind) + signs.at(kind) + grouped(right, kind + 1), results.at(kind), kind};
}

/// Changes, drops or repeats a few bytes.
std::string damaged(std::string text) {
  for (std::int64_t count = any(1, 3); count > 0 && !text.empty(); --count) {
    text.replace(any_below(text.size()), any_below(3), any_below(3),
                 static_cast<char>(any(0, 255)));
  }
  return text;
}

template <class T>
bool is_accepted_or_refused_in_words(const Result<T>& result) {
  return result || (result.error().kind() == Error::Kind::invalid &&
                    wording::is_printable(result.error().what()));
}

TEST_CASE("any job comes back from its definition") {
  CHECK(rc::check([] {
    const Job job = any_job();
    return parse_definition(write_definition(job)) == job;
  }));
}

TEST_CASE("a damaged definition is refused in one printable line, or is a job like any other") {
  CHECK(rc::check([] {
    const std::string text = damaged(write_definition(any_job()));
    const auto job = result_of([&] { return parse_definition(text); });
    return is_accepted_or_refused_in_words(job) &&
           (!job || parse_definition(write_definition(job.value())) == job.value());
  }));
}

TEST_CASE("a fault is on the line that it is said to be on") {
  CHECK(rc::check([] {
    const std::array gaps{"", " ", "\n", "\r\n", "// \"\n", "/* \n\n */"};
    std::string text;
    for (const char* token :
         {"{", "\"steps\"", ":", "[{\"sh\": \"\\n\"}]", ",", "\"clean\"", ":"}) {
      text.append(token).append(gaps.at(any_below(gaps.size())));
    }
    const auto line = std::ranges::count(text, '\n') + 1;
    text.append(maybe() ? "7" : "\"x\"").append(gaps.at(any_below(gaps.size()))).append("}");
    const auto job = result_of([&] { return parse_job_file(text, "f"); });
    return std::string(job.error().what()).starts_with("f:" + std::to_string(line) + ": \"clean");
  }));
}

TEST_CASE("any label expression means what logic says") {
  CHECK(rc::check([] {
    const Formula formula = any_formula(5);
    return LabelExpression::parse(formula.text).matches({"yes"}) == formula.holds;
  }));
}

TEST_CASE("a damaged label expression is refused in one printable line, if at all") {
  CHECK(rc::check([] {
    const std::string text = damaged(any_formula(4).text);
    return is_accepted_or_refused_in_words(result_of([&] { LabelExpression::parse(text); }));
  }));
}

TEST_CASE("any duration and any size come back from their spellings") {
  CHECK(rc::check([] {
    const Duration duration(any(0, limits::duration.count()) >> any(0, 40));
    const std::uint64_t size = any_below(8192) << any(0, 40);
    return parse_duration(spell_duration(duration)) == duration &&
           parse_size(spell_size(size)) == size;
  }));
}

}  // namespace
}  // namespace drover::test
