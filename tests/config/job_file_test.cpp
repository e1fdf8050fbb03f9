#include "config/jobs/job_file.hpp"

#include "config/limits.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

using namespace std::chrono_literals;

Job parse(const std::string& text) { return parse_job_file(text, "ci/job.json"); }

std::string fault_in(const std::string& text) {
  return refusal([&] { parse(text); });
}

/// A good file with one more member, which is on line 2.
std::string with(const std::string& member) {
  return "{\"steps\": [{\"sh\": \"true\"}],\n" + member + "\n}";
}

std::string with_java(const std::string& members) {
  return R"({"steps": [{"java": {"classpath": ["a.jar"], )" + members + "}}]}";
}

std::string repeated(const std::string& item, std::size_t count) {
  std::string list = item;
  for (std::size_t index = 1; index < count; ++index) {
    list.append(",").append(item);
  }
  return list;
}

TEST_CASE("a file with only steps gets the defaults, and its own stem as a name") {
  CHECK(parse(R"({"steps": [{"sh": "make"}]})") == test::shell_job("job", "make"));
}

TEST_CASE("every key reaches its field") {
  const Job job = parse(R"({
    "name": "service", "labels": "linux && !arm",
    "parameters": {"TARGET": "package"}, "env": {"LANG": "C.UTF-8"},
    "timeout": "1h30m", "log": {"policy": "staged", "limit": "2GiB"},
    "steps": [
      {"sh": ["./configure", "make"]},
      {"java": {"classpath": ["lib/*.jar", "classes"], "main": "a.Main", "options": ["-Xmx1g"],
                "args": ["${TARGET}", 3], "home": "/opt/jdk", "stream": false}}],
    "finally": [{"sh": "./notify"}], "keep": {"builds": 7, "age": "90d"},
    "priority": -3, "max_concurrent": 4, "retry": {"lost": 2},
    "clean": true, "leave_running": true})");
  const JavaStep java{.patterns = {"lib/*.jar", "classes"},
                      .main = "a.Main",
                      .options = {"-Xmx1g"},
                      .arguments = {"${TARGET}", "3"},
                      .home = "/opt/jdk",
                      .stream = false};
  Job expected{.name = "service",
               .parameters = {{"TARGET", {"package"}}},
               .keep = {7, std::chrono::days(90)},
               .priority = -3,
               .max_concurrent = 4};
  static_cast<Work&>(expected) = {.labels = "linux && !arm",
                                  .environment = {{"LANG", "C.UTF-8"}},
                                  .timeout = 90min,
                                  .log_policy = LogPolicy::staged,
                                  .log_limit = 2 * gibibyte,
                                  .steps = {{ShellStep{"./configure\nmake"}}, {java}},
                                  .finally = test::scripts({"./notify"}),
                                  .retries_when_lost = 2,
                                  .clean = true,
                                  .leave_running = true};
  CHECK(job == expected);
}

TEST_CASE("a byte order mark, CRLF and comments change nothing") {
  CHECK(parse("\xef\xbb\xbf// nightly\r\n{\"steps\": /* one */ [\r\n{\"sh\": \"a // b\"}]}\r\n// "
              "end") == parse(R"({"steps": [{"sh": "a // b"}]})"));
}

TEST_CASE("numbers and booleans are parameter values as they were written") {
  const Job job = parse(
      with(R"("parameters": {"A": 1.10, "B": true, "C": -7, "D": 123456789012345678901234})"));
  CHECK(job.default_parameters() ==
        Variables{{"A", "1.10"}, {"B", "true"}, {"C", "-7"}, {"D", "123456789012345678901234"}});
}

TEST_CASE("a misspelt key gets its file, its line and a suggestion") {
  CHECK(fault_in(with("\"timeuot\":\n\"1m\"")) ==
        R"(ci/job.json:2: unknown key "timeuot": did you mean "timeout"?)");
  CHECK(fault_in(with(R"("environment": {})")) == Mentions{R"(did you mean "env"?)"});
  CHECK(fault_in(with(R"("maxConcurrent": 1)")) == Mentions{R"(did you mean "max_concurrent"?)"});
  CHECK(fault_in(with_java(R"("mian": "A")")) ==
        R"(ci/job.json:1: "steps[0].java": unknown key "mian": did you mean "main"?)");
  CHECK(fault_in(R"({"steps": [{"run": "make"}]})") == Mentions{R"(use "sh", "java", "git")"});
}

TEST_CASE("keys that do nothing are refused, not ignored") {
  for (const std::string key : {"needs", "format"}) {
    CHECK(fault_in(with('"' + key + "\": []")) == Mentions{":2: unknown key \"" + key});
  }
}

TEST_CASE("a repeated key is refused with both of its lines") {
  CHECK(fault_in(with(R"("steps": [])")) ==
        Mentions{R"(:2: the key "steps" is already on line 1)"});
  CHECK(fault_in(with("\"env\": {\"A\": 1,\r\n\"A\": 1}")) == Mentions{":3: the key \"A\""});
}

TEST_CASE("a wrong value gets its line, its key and the rule") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("timeout": 30)", R"(:2: "timeout": "30" is not a duration)"},
      {R"("timeout": "0s")", R"(:2: "timeout": expected a duration above zero)"},
      {R"("timeout": null)", R"(:2: "timeout": expected text, but found null)"},
      {R"("log": {"policy": "stagde"})", R"("log.policy": unknown value "stagde": did you mean)"},
      {R"("log": {"limit": 0})", R"("log.limit": expected a size above zero)"},
      {R"("log": "staged")", R"("log": expected an object)"},
      {R"("priority": 1.5)", R"(:2: "priority": expected a whole number from -1000 to 1000)"},
      {R"("max_concurrent": 0)", R"("max_concurrent": expected a whole number from 1)"},
      {R"("keep": {"builds": 4294967297})", R"("keep.builds": expected a whole number)"},
      {R"("retry": {"lost": -1})", R"("retry.lost": expected a whole number from 0 to 100)"},
      {R"("clean": "yes")", R"("clean": expected true or false, but found "yes")"},
      {R"("name": "../up")", R"(:2: "name": "../up" is not a valid job name)"},
      {R"("name": "")", "is not a valid job name"},
      {R"("labels": "a &&")", R"(:2: "labels": in the label expression "a &&", at column 5)"},
      {"\"env\": {\"A\": 1,\n\"B-C\": 2}", R"(:3: env: "B-C" can't name a variable)"},
      {R"("env": {"A": "x\u0000"})", R"(:2: env: "A=x\x00" holds a NUL)"},
      {R"("parameters": {"A": []})", R"("parameters.A": expected text, but found a list)"},
      {R"("finally": [{}])", R"("finally[0]": a step has exactly one key)"},
      {R"("finally": [{"sh": "a", "java": {}}])", "exactly one key"},
      {R"("finally": [{"sh": ["a", "\u0000"]}])", R"("finally[0].sh[1]": a script can't hold)"},
  };
  for (const auto& [member, message] : cases) {
    CHECK(fault_in(with(member)) == Mentions{message});
  }
  CHECK(fault_in("{}") == Mentions{R"(the key "steps" is missing)"});
  CHECK(fault_in(R"({"steps": []})") == Mentions{"at least one step"});
  CHECK(fault_in("[]") == Mentions{":1: expected an object"});
}

TEST_CASE("a java step that couldn't start as written is refused") {
  CHECK(fault_in(with_java(R"("args": [])")) == Mentions{R"(the key "main" is missing)"});
  CHECK(fault_in(with_java(R"("main": "-version")")) == Mentions{"is not a class name"});
  CHECK(fault_in(with_java(R"("main": "A", "args": "-B x")")) == Mentions{"expected a list"});
  CHECK(fault_in(with_java(R"("main": "A", "args": ["\u0000"])")) == Mentions{"NUL"});
  CHECK(fault_in(with_java(R"("main": "A", "home": "\u0000")")) == Mentions{"NUL"});
  CHECK(fault_in(with_java(R"("main": "A", "options": ["--class-path=x"])")) ==
        Mentions{R"(use "classpath")"});
  CHECK(fault_in(R"({"steps": [{"java": {"classpath": [], "main": "A"}}]})") ==
        Mentions{"at least one jar"});
}

TEST_CASE("bad syntax gets its line and a likely cause") {
  CHECK(fault_in("{\"steps\": [\n{\"sh\": \"a\"}\n{\"sh\": \"b\"}]}") ==
        "ci/job.json:3: not valid JSON: unexpected '{'; is a comma missing before it?");
  CHECK(fault_in(with(R"("clean": true,,)")) == Mentions{"a comma too many"});
  CHECK(fault_in("{\"steps\": [\n\n") == Mentions{":1: not valid JSON: the file ends too soon"});
  CHECK(fault_in(with(R"("name": "open)")) == Mentions{":2: not valid JSON: invalid string"});
  CHECK(fault_in(with("\"name\": \"\xff\"")) == Mentions{":2: not valid JSON: invalid string"});
  CHECK(fault_in(with(R"("priority": 1e999)")) == Mentions{":2: not valid JSON: number overflow"});
  CHECK(fault_in(with(R"("clean": true)") + '\0' + "more") == Mentions{":3: there is a NUL"});
  CHECK(fault_in(" \n") == "ci/job.json:1: it is empty");
}

TEST_CASE("a message stays short, and can't steer a terminal") {
  CHECK(fault_in(with(R"("\u001b[2J": 1)")) == Mentions{R"("\x1b[2J")"});
  CHECK(fault_in(with('"' + std::string(500'000, 'k') + "\": 1")).size() < 400);
  CHECK(fault_in("{\"name\": \"" + std::string(500'000, 'k')).size() < 400);
}

TEST_CASE("a file whose stem is no name is told to set one") {
  CHECK(refusal([] { parse_job_file(with(R"("clean": true)"), "my job.json"); }) ==
        Mentions{R"(my job.json:1: set "name")"});
  CHECK(parse_job_file(with(R"("name": "mine")"), "my job.json").name == "mine");
}

TEST_CASE("a file may reach each limit, and may not pass it") {
  std::string largest = with(R"("clean": true)");
  largest.resize(limits::job_file_bytes, ' ');
  CHECK(fault_in(largest) == "accepted");
  CHECK(fault_in(largest + ' ') == "ci/job.json is larger than the limit of 1 MiB");

  const auto steps = [](std::size_t count) {
    return "{\"steps\": [" + repeated(R"({"sh": ""})", count) + "]}";
  };
  CHECK(fault_in(steps(limits::steps)) == "accepted");
  CHECK(fault_in(steps(limits::steps + 1)) == Mentions{"the limit is 1000"});

  CHECK(fault_in(std::string(100'000, '[')) == Mentions{"nest more than 16 deep"});
  CHECK(fault_in("[" + repeated("0", limits::document_values) + "]") == Mentions{"250000 values"});
  const std::string large = '"' + std::string(100'000, 'a') + '"';
  CHECK(fault_in(with_java(R"("main": "A", "args": [)" + repeated(large, 3) + "]")) ==
        Mentions{"the limit is 256 KiB"});
}

TEST_CASE("the examples are valid") {
  int count = 0;
  for (const auto& entry : fs::directory_iterator(source_folder() / "config/examples")) {
    CHECK(refusal([&] { parse_job_file(read_file(entry.path()), entry.path().string()); }) ==
          "accepted");
    ++count;
  }
  CHECK(count >= 2);
}

}  // namespace
}  // namespace drover::test
