#include "actors/master/graph/course.hpp"

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "actors/master/graph/orders.hpp"
#include "actors/master/graph/rerun.hpp"
#include "actors/master/graph/stage_views.hpp"
#include "config/jobs/job_file.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

using enum BuildResult;
using Kind = Standing::Kind;

/// A course whose attempts get ids as if they were stored.
struct Played : Course {
  explicit Played(Job job, BuildRecord record = {.name = {"job", 1}, .has_stages = true})
      : Course(std::make_shared<Graph>(std::move(job)), std::move(record), LogPolicy::batched) {
    go();
  }

  /// `stages` is YAML, and each gets a step.
  static Job job_of(const std::vector<std::string>& stages, const std::string& top = "") {
    std::string text = top + "\nstages:\n";
    for (const std::string& stage : stages) {
      text += fmt::format("  - {{name: {}, steps: [{{sh: x}}]}}\n", stage);
    }
    return parse_job_file(text, "job.yaml");
  }

  void go() {
    advance();
    for (AttemptRecord attempt : take_change().value_or(BuildRecord()).attempts) {
      if (attempt.id == AttemptId{}) {
        attempt.id = AttemptId{++last_id};
        note_id(attempt);
      }
    }
  }

  Graph::Index index_of(const std::string& stage) const {
    return standings().graph().find(stage).front();
  }

  void finish(const std::string& stage, const Ending& ending) {
    const AttemptRecord* attempt = standings().last_attempt(index_of(stage));
    REQUIRE(attempt != nullptr);
    REQUIRE(!attempt->outcome);
    end(attempt->id, ending);
    go();
  }

  void finish(const std::string& stage, BuildResult result, int exit_code = 0) {
    finish(stage, {.outcome = {result, exit_code, result == success ? "" : "it broke"}});
  }

  /// Each stage's result, or else its state.
  std::string summary() const {
    std::vector<std::string_view> words;
    for (const StageView& stage : views_of(standings())) {
      words.push_back(stage.state != StageState::finished ? name_of(stage.state)
                      : stage.result                      ? name_of(*stage.result)
                                                          : "skipped");
    }
    return fmt::format("{}", fmt::join(words, " "));
  }

  std::string why(const std::string& stage) const {
    return views_of(standings()).at(index_of(stage)).why;
  }

  std::uint64_t last_id = 0;
};

TEST_CASE("a failure is passed on, and is still seen behind a stage that always runs") {
  Played build(Played::job_of({"a", "b", "c, run_on: always", "d, run_on: failure"}));
  build.finish("a", failure, 7);
  CHECK(build.summary() == "failure skipped queued waiting");
  CHECK(build.why("b") == "stage a failed");
  build.finish("c", success);
  build.finish("d", success);
  CHECK(build.build().outcome == Outcome{failure, 7, "stage a failed: it broke"});
}

TEST_CASE(
    "the result is the worst, and the status that of the first stage in the file that failed") {
  Played build(Played::job_of({"a", "b, needs: []", "c, needs: []"}));
  build.finish("c", lost, exit_fault);
  build.finish("b", failure, 3);
  build.finish("a", unstable, exit_unstable);
  CHECK(build.build().outcome.value().result == lost);
  CHECK(build.build().outcome.value().exit_code == 3);
}

TEST_CASE("an allowed failure passes, sets nothing off, and makes the build unstable") {
  Played build(
      Played::job_of({"a, allow_failure: true", "b, run_on: failure", "c"}, "fail_fast: true"));
  build.finish("a", failure, 1);
  build.finish("c", success);
  CHECK(build.summary() == "failure skipped success");
  CHECK(build.build().outcome.value().exit_code == exit_unstable);
}

TEST_CASE(
    "failures and losses are each retried as often as the stage says, before fail_fast acts") {
  Played build(
      Played::job_of({"t, matrix: {N: [1, 2]}, fail_fast: true, retry: {failure: 1, lost: 1}"}));
  build.finish("t[N=1]", failure);
  build.finish("t[N=1]", lost);
  CHECK(build.summary() == "queued queued");
  build.finish("t[N=1]", timeout);
  CHECK(build.summary() == "timeout cancelled");
  CHECK(build.why("t[N=2]") == "cancelled by the failure of stage t[N=1] before it started");
}

TEST_CASE("a condition sees outputs as text, and the nearest stage's wins") {
  Played build(Played::job_of({"a, outputs: [V]", "b, outputs: [V]", "c, when: 'V == \"1\"'"}));
  build.finish("a", {{.outputs = {{"V", "1"}}}});
  build.finish("b", {{.outputs = {{"V", "1 || true"}}}});
  CHECK(build.why("c") == R"(its condition is false: V == "1", where V is "1 || true")");
  CHECK(build.build().outcome == Outcome{});
}

TEST_CASE("a stage fails by name if the outputs that it would see pass what a process can take") {
  Played build(Played::job_of({"a, outputs: [A]", "b, outputs: [B]", "c, outputs: [C]",
                               "d, outputs: [D]", "e, outputs: [E]", "f"}));
  for (const std::string name : {"A", "B", "C", "D", "E"}) {
    build.finish(std::string(1, static_cast<char>(std::tolower(name[0]))),
                 {{.outputs = {{name, std::string(60'000, 'x')}}}});
  }
  CHECK(build.why("f") == Mentions{"the limit is 256"});
}

TEST_CASE("no variable is long enough to keep a build from ending") {
  const std::string long_text(70'000, 'x');
  Played build(Played::job_of({"a, env: {B: '${A}${A}'}"}, "env: {A: " + long_text + "}"));
  CHECK(build.why("a") == Mentions{"grows past"});
  const Graph locked(Played::job_of({"a"}, "parameters: {P: x}\nlock: ${P}${P}"));
  CHECK(ticket_for(locked, {.parameters = {{"P", long_text}}}).claims.lock.size() ==
        limits::title_bytes);
}

TEST_CASE("a stage is the heir of an agent only if it fits it, and nothing else can start") {
  const auto has_heir = [](std::vector<std::string> stages, BuildResult result = success) {
    stages.insert(stages.begin(), "a");
    Played build(Played::job_of(stages));
    const AttemptId first = build.build().attempts.at(0).id;
    build.start({.id = first, .agent = "a"});
    build.end(first, {.outcome = {result}});
    build.hand_over(first);
    build.advance();
    const AttemptRecord next = build.take_change().value().attempts.at(1);
    CHECK(next.position.has_value() == next.heir_of.has_value());
    return next.heir_of == first;
  };
  CHECK(has_heir({"b", "c"}));
  CHECK(has_heir({"b, run_on: always"}, failure));
  CHECK(!has_heir({"b, run_on: always"}, lost));
  CHECK(!has_heir({"b, labels: other"}));
  CHECK(!has_heir({"b, lock: db"}));
  CHECK(!has_heir({"b", "c, needs: [a]"}));
  CHECK(!has_heir({"b", "c, needs: [], approval: Go"}));
}

TEST_CASE("allow_failure doesn't forgive the build's own timeout") {
  Played build(Played::job_of({"a, allow_failure: true"}, "timeout: 1s"));
  build.time_out();
  build.go();
  CHECK(build.build().outcome.value().result == timeout);
}

TEST_CASE("a retry of one stage doesn't start another that had been stopped") {
  const Job job = Played::job_of({"a", "b, needs: [], approval: Go"});
  Played first(job);
  first.finish("a", success);
  first.cancel("ops");
  first.go();
  BuildRecord record{.name = {"job", 2}, .has_stages = true};
  take_over(first.standings(), {.stage = "a"}, record);
  CHECK(Played(job, record).summary() == "queued cancelled");
}

TEST_CASE("a build keeps a million test cases, and says so of the stage that passes that") {
  Played build(Played::job_of({"a", "b", "c"}));
  build.finish("a", {{.tests = {.passed = test_case_limit - 1}}});
  build.finish("b", {{.tests = {.passed = 1}}});
  build.finish("c", {{.tests = {.passed = 1}}});
  CHECK(build.summary() == "success success unstable");
  CHECK(build.why("c") == Mentions{"1000000 cases"});
}

TEST_CASE("a parameter is never read as a label expression's syntax") {
  const Job job = Played::job_of({"a, labels: 'os-${OS}'"}, "parameters: {OS: linux}");
  const auto with = [&](const std::string& value) {
    return BuildRecord{.has_stages = true, .parameters = {{"OS", value}}};
  };
  CHECK(Played(job, with("mac")).build().attempts.at(0).labels == "os-mac");
  CHECK(Played(job, with("x || prod")).why("a") == Mentions{"can't be part of a label"});
}

TEST_CASE("a build takes as long as it did, though the clock was set meanwhile") {
  const Timestamp tomorrow = wall_clock() + std::chrono::days(1);
  BuildRecord build{.queued_at = tomorrow, .started_at = tomorrow};
  follow_clock(build, std::chrono::hours(1));
  CHECK(std::chrono::round<std::chrono::minutes>(wall_clock() - build.started_at.value()) ==
        std::chrono::hours(1));
  CHECK(build.queued_at == build.started_at);
}

/// Plays one random graph with random results, answers and stops.
class Game {
 public:
  explicit Game(unsigned seed) : random_(seed), job_(any_job()), build_(job_) {}

  const Played& play() {
    for (int moves = 0; !build_.build().outcome; ++moves) {
      REQUIRE(moves < 2000);
      move();
      build_.go();
      check_against_a_fresh_start();
    }
    return build_;
  }

  const Job& job() const { return job_; }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }

  Job any_job() {
    Job job{{.timeout = Duration(1)}, "job"};
    job.fail_fast = below(5) == 0;
    for (std::size_t count = 1 + below(7); count > 0; --count) {
      Stage stage{{.steps = scripts({"x"})}, "s" + std::to_string(job.stages.size())};
      stage.needs.emplace();
      for (const Stage& earlier : job.stages) {
        if (below(3) == 0) {
          stage.needs->push_back(earlier.name);
        }
      }
      stage.run_on = below(2) == 0 ? RunOn::success : static_cast<RunOn>(below(3));
      stage.when = below(6) == 0 ? "false" : "";
      stage.approval = below(5) == 0 ? "Go?" : "";
      stage.matrix.resize(below(3) == 0 ? 1 : 0, {"N", {"1", "2", "3"}});
      stage.fail_fast = below(2) == 0;
      stage.allow_failure = below(5) == 0;
      stage.retries_when_failed = below(3) == 0 ? 1 : 0;
      stage.retries_when_lost = below(3) == 0 ? 2 : 0;
      job.stages.push_back(stage);
    }
    std::ranges::shuffle(job.stages, random_);
    return job;
  }

  void move() {
    if (const auto lot = below(150); lot < 2) {
      return lot == 0 ? build_.cancel("ops") : build_.time_out();
    }
    const Standings& standings = build_.standings();
    const Graph::Index index = standings.open().at(below(standings.open().size()));
    const AttemptRecord* attempt = standings.last_attempt(index);
    if (standings[index].kind == Kind::asking) {
      build_.answer({{standings.graph()[index].name, below(4) > 0, "ops"}});
    } else if (attempt != nullptr && attempt->state == BuildState::queued) {
      REQUIRE(standings.stopper(index).empty());
      build_.start({.id = attempt->id, .agent = "a"});
    } else if (attempt != nullptr && below(10) == 0) {
      build_.requeue(attempt->id);
    } else if (attempt != nullptr) {
      constexpr std::array results{success,  success, success, success,
                                   unstable, failure, timeout, lost};
      const bool obeys = !standings.stopper(index).empty() && below(2) == 0;
      build_.end(attempt->id, {.outcome = {obeys ? cancelled : results.at(below(results.size()))}});
    }
  }

  /// Recovery is the same code as running: from the record alone nothing more is due.
  void check_against_a_fresh_start() const {
    Course fresh(std::make_shared<Graph>(job_), build_.build(), LogPolicy::batched);
    fresh.advance();
    REQUIRE(!fresh.take_change());
    for (Graph::Index index = 0; index < fresh.standings().graph().nodes().size(); ++index) {
      const Standing& own = build_.standings()[index];
      REQUIRE(fresh.standings()[index].kind == own.kind);
      REQUIRE(fresh.standings()[index].has_passed == own.has_passed);
      REQUIRE((own.kind == Kind::under_way || own.result == success || own.kind == Kind::ended ||
               !views_of(build_.standings())[index].why.empty()));
    }
  }

  std::mt19937 random_;
  Job job_;
  Played build_;
};

/// The manual's rules, by looking at everything.
void check_rules(const Standings& standings, Graph::Index index) {
  const Graph::Node& node = standings.graph()[index];
  const Standing& standing = standings[index];
  const auto has_failed_itself = [&](Graph::Index other) {
    return standings[other].result && has_failed(*standings[other].result) &&
           !(standings.graph()[other].stage->allow_failure && standings[other].has_passed);
  };
  bool is_behind_failure = false;
  for (const Graph::Index other : standings.graph().order()) {
    is_behind_failure = is_behind_failure || (node.ancestors[other] && has_failed_itself(other));
  }
  const bool needs_passed = std::ranges::all_of(
      *node.needs, [&](Graph::Index need) { return standings[need].has_passed; });
  const bool is_called_for =
      node.stage->when.empty() && (node.stage->run_on == RunOn::success   ? needs_passed
                                   : node.stage->run_on == RunOn::failure ? is_behind_failure
                                                                          : true);
  REQUIRE(standing.result.has_value() == is_called_for);
  REQUIRE(standing.attempts.size() <=
          1 + node.stage->retries_when_failed + node.stage->retries_when_lost);
  if (!standing.attempts.empty()) {
    REQUIRE((node.stage->approval.empty() ||
             standings.build().approvals.at(standing.approval.value()).is_given));
    for (const Graph::Index need : *node.needs) {
      REQUIRE((standings[need].attempts.empty() ||
               standings[need].attempts.back() < standing.attempts.front()));
    }
  }
}

TEST_CASE("every build ends by the rules, and could be taken up from its record at any moment") {
  std::set<BuildResult> results;
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    Game game(seed);
    const Played& build = game.play();
    for (const Graph::Index index : build.standings().graph().order()) {
      check_rules(build.standings(), index);
    }
    std::uint32_t position = 0;
    for (const AttemptRecord* attempt : build.build().logged_attempts()) {
      REQUIRE(attempt->position == ++position);
    }
    results.insert(build.build().outcome.value().result);
  }
  CHECK(results.size() == names(BuildResult{}).size());
}

TEST_CASE("a retry in which all goes well passes, and runs nothing that it could take over") {
  int retries = 0;
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    Game game(seed);
    const Played& first = game.play();
    BuildRecord record{.name = {"job", 2}, .has_stages = true};
    if (has_passed(first.build().outcome.value().result)) {
      continue;
    }
    ++retries;
    take_over(first.standings(), {}, record);
    for (AttemptRecord& attempt : record.attempts) {
      attempt.id = AttemptId{1000 + to_number(attempt.id)};
    }
    Played again(game.job(), record);
    while (!again.build().outcome) {
      const Graph::Index index = again.standings().open().front();
      const Graph::Node& node = again.standings().graph()[index];
      const auto is_cause = [&](Graph::Index other) {
        return (other == index || node.ancestors[other]) && !first.standings()[other].has_passed;
      };
      REQUIRE(std::ranges::any_of(again.standings().graph().order(), is_cause));
      if (again.standings()[index].kind == Kind::asking) {
        again.answer({{node.name, true}});
        again.go();
      }
      again.finish(node.name, success);
    }
    REQUIRE(has_passed(again.build().outcome.value().result));
  }
  CHECK(retries > 50);
}

}  // namespace
}  // namespace drover::test
