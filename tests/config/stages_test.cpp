#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "config/jobs/job_file.hpp"
#include "config/rules.hpp"
#include "config/stages/graph.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

/// The first stage is on line 3, and each gets a step.
Job pipeline(const std::vector<std::string>& stages, const std::string& top = "clean: false") {
  std::string text = top + "\nstages:\n";
  for (const std::string& stage : stages) {
    text += fmt::format("  - {{name: {}, steps: [{{sh: x}}]}}\n", stage);
  }
  return parse_job_file(text, "job.yaml");
}

std::string fault_in_stages(const std::vector<std::string>& stages,
                            const std::string& top = "clean: false") {
  return refusal([&] { pipeline(stages, top); });
}

TEST_CASE("a matrix keeps the file's order, also through its definition") {
  const Job job =
      pipeline({"t, matrix: {JDK: [17, 21.10], DB: [pg, my]}, exclude: [{JDK: 17, DB: my}]"});
  const Graph graph(parse_definition(write_definition(job)));
  std::vector<std::string> names;
  std::ranges::transform(graph.nodes(), std::back_inserter(names), &Graph::Node::name);
  CHECK(names ==
        std::vector<std::string>{"t[JDK=17,DB=pg]", "t[JDK=21.10,DB=pg]", "t[JDK=21.10,DB=my]"});
}

TEST_CASE("the job's keys are defaults, which even an empty value overrides") {
  const Job job = pipeline(
      {"a", "b, artifacts: [], env: {P: '${P}:b'}, retry: {failure: 0}"},
      "timeout: 1h\nartifacts: [out]\nenv: {P: '${P}:a', Q: q}\nretry: {failure: 2, lost: 1}");
  REQUIRE(parse_definition(write_definition(job)) == job);
  const Graph graph(job);
  CHECK(graph.work_of(0, {}).artifacts == job.artifacts);
  CHECK(!graph.work_of(0, {}).timeout);
  const Job second = graph.work_of(1, {});
  CHECK(second.artifacts.empty());
  CHECK(second.environment == Variables{{"P", "${P}:a:b"}, {"Q", "q"}});
  CHECK(second.retries_when_failed == 0);
  CHECK(second.retries_when_lost == 1);
}

TEST_CASE("one stage of a matrix may need, and take from, its counterpart in another") {
  const Graph graph(pipeline({"b, matrix: {OS: [l, m]}, artifacts: [x]",
                              "t, matrix: {OS: [l, m]}, needs: ['b[OS=${OS}]']"}));
  CHECK(*graph[3].needs == Graph::Indices{1});
  CHECK(graph.takes_input(3, 1));
  CHECK(!graph.takes_input(3, 0));
}

TEST_CASE("stages that don't fit together are refused with the line and the cause") {
  const std::vector<std::tuple<std::vector<std::string>, int, std::string>> cases{
      {{"a, needs: [c]", "b", "c"}, 3, R"("a" needs "c", which needs "b", which needs "a")"},
      {{"a, needs: [a]"}, 3, "wait for each other"},
      {{"build", "b, needs: [biuld]"}, 4, R"(did you mean "build")"},
      {{"a", "a"}, 4, "another stage"},
      {{"a, matrix: {}"}, 3, "the matrix is empty"},
      {{"a, matrix: {N: []}"}, 3, "the matrix is empty"},
      {{"a, matrix: {N: [1]}, exclude: [{N: 1}]"}, 3, "leaves the matrix empty"},
      {{"a, matrix: {N: [1, 2]}, exclude: [{N: 3}]"}, 3, "has no N=3"},
      {{"a, outputs: [VERSION]", "b, when: VERSOIN"}, 4, R"(did you mean "VERSION")"},
      {{"a, outputs: [V]", "b, needs: [], when: V"}, 4, "an output of a stage that this one needs"},
      {{"a, secrets: [KEY], when: KEY"}, 3, "is a secret"},
      {{"a, outputs: [KEY]", "b, secrets: [KEY]"}, 4, "both a secret and a variable"},
      {{"a, when: 'CI = 1'"}, 3, "write == to compare"},
      {{"a, labels: 'jdk${JDK}'"}, 3, "not a parameter or a variable of the matrix"},
      {{"a, artifacts: [x]", "b, needs: [], inputs: [a]"}, 4, "doesn't need"},
      {{"a", "b, inputs: [a]"}, 4, "has no \"artifacts\""},
      {{"'a[1]'"}, 3, "can't be a stage's name"}};
  for (const auto& [stages, line, words] : cases) {
    const std::string fault = fault_in_stages(stages);
    CHECK(fault == Mentions{fmt::format("job.yaml:{}: ", line)});
    CHECK(fault == Mentions{words});
  }
  CHECK(fault_in_stages({"a"}, "steps: [{sh: x}]") == Mentions{R"("steps" or "stages")"});
  CHECK(fault_in_stages({"a", "b, needs: [], clean: true"}, "workspace: shared") ==
        Mentions{"while \"a\" runs"});
  CHECK(fault_in_stages({"a, matrix: {OS: [l, m]}"}, "workspace: shared\nlabels: ${OS}") ==
        Mentions{"can't vary"});
  CHECK(fault_in_stages({"a, matrix: {D: ['..']}, tests: ['${D}/x']"}) ==
        Mentions{"inside the workspace"});
  CHECK(fault_in_stages(std::vector<std::string>(100, "a"),
                        "env: {A: " + std::string(60'000, 'x') + "}") ==
        Mentions{"repeated for each stage"});
  CHECK(fault_in_stages({"a, lock: p"}, "lock: p") == Mentions{"holds this lock already"});
}

TEST_CASE("a job may have a thousand stages, and a vast matrix is refused before it is expanded") {
  const std::string ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]";
  const std::string thousand = fmt::format("m, matrix: {{A: {0}, B: {0}, C: {0}", ten);
  CHECK(Graph(pipeline({thousand + "}"})).nodes().size() == limits::stages);
  CHECK(fault_in_stages({thousand + "}", "more"}) == Mentions{"1000 stages at most"});
  CHECK(fault_in_stages({thousand + fmt::format(", D: {0}, E: {0}, F: {0}, G: {0}, H: {0}}}",
                                                ten)}) == Mentions{"combinations"});
}

TEST_CASE("a parameter with choices has the first for its default, and takes no other value") {
  const Job job = pipeline({"a"}, "parameters: {T: {choices: [dist, check], description: What}}");
  CHECK(parse_definition(write_definition(job)) == job);
  CHECK(fill_parameters(job, {}) == Variables{{"T", "dist"}});
  CHECK(refusal([&] {
          fill_parameters(job, {{"T", "chek"}});
        }) == Mentions{R"(did you mean "check")"});
  CHECK(fault_in_stages({"a"}, "parameters: {T: {default: x, choices: [dist]}}") ==
        Mentions{"can't be \"x\""});
}

TEST_CASE("a condition means what it would in a program") {
  const Variables variables{
      {"A", "release/1.2"}, {"N", "17"}, {"OFF", "false"}, {"ODD", "\" || \"x"}};
  const ChangedPaths changed{{"src/a/b.c", "README.md"}};
  for (const char* text :
       {"", "A", "!OFF", "!MISSING", "N == 17", "N != '21'", "A ~ \"release/*\"", "A ~ 'rel*2'",
        "true || true && false", "!(true && false)", "!N == 21", "changed(\"src/**\")",
        "changed('src') && !changed('*.c')", "MISSING == ''"}) {
    CHECK_MESSAGE(Condition::parse(text).holds(variables, changed), text);
  }
  for (const char* text : {"false", "0", "OFF", "(true || true) && false", "A ~ 'release'",
                           "ODD == ''", "changed('docs/**')"}) {
    CHECK_MESSAGE(!Condition::parse(text).holds(variables, changed), text);
  }
  CHECK(Condition::parse("changed('docs/**')").holds({}));
  for (const std::string& text : std::vector<std::string>{"A ==", "(A", "A B", "'open", "${A} == 1",
                                                          "A & B", std::string(40, '(') + "A"}) {
    CHECK(refusal([&] { Condition::parse(text); }) == Mentions{"in the condition"});
  }
}

}  // namespace
}  // namespace drover::test
