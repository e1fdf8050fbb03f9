#include "actors/master/scheduling/build_queue.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <random>

namespace drover {
namespace {

struct Queue : BuildQueue {
  void join(const std::string& name, std::uint32_t executors = 1,
            std::vector<std::string> labels = {}) {
    admit({name}, {});
    update({name, true, std::move(labels), executors}, {});
  }

  AttemptId submit(const std::string& job, const std::string& labels = "") {
    const AttemptId id{++last_id};
    add({{BuildId{last_id}, {job, last_id}}, {{id, labels}}});
    return id;
  }

  /// Runs builds one at a time, and returns their jobs' names in the order they ran.
  std::string run_all() {
    std::string order;
    while (const auto placement = next()) {
      order += placement->name.job;
      vacate(placement->id);
    }
    return order;
  }

  std::uint64_t last_id = 0;
};

TEST_CASE_FIXTURE(Queue, "a build goes only to an agent that matches, by label or by name") {
  join("plain", 1, {"linux"});
  join("armed", 1, {"linux", "arm"});
  submit("a", "linux && arm");
  submit("b", "plain");
  CHECK(next().value().agent == "armed");
  CHECK(next().value().agent == "plain");
}

TEST_CASE_FIXTURE(Queue, "an agent runs no more builds than it has executors") {
  join("agent", 2);
  const AttemptId first = submit("a");
  const AttemptId second = submit("a");
  const AttemptId third = submit("a");
  CHECK(next().value().id == first);
  CHECK(next().value().id == second);
  CHECK(!next());
  CHECK(explain(third) == "all executors are busy");
  vacate(first);
  vacate(first);
  CHECK(next().value().id == third);
  CHECK(agents({}).at(0).busy == 2);
}

TEST_CASE("nothing that could start is left waiting, and the highest priority goes first") {
  const std::array<std::string, 3> jobs{"x", "y", "z"};
  const std::array<std::string, 3> agents{"a", "b", "c"};
  const std::array<std::string, 6> wants{"", "a", "!a", "red", "red && !b", "nobody"};
  for (unsigned seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::minstd_rand random(seed);
    const auto any_of = [&](const auto& choices) { return choices.at(random() % choices.size()); };
    Queue queue;
    std::map<std::string, JobRules> rules;
    std::map<AttemptId, std::pair<std::string, std::string>> waiting;
    std::vector<Placement> running;
    /// The plain rule, by looking at everything.
    const auto best_priority = [&] {
      int best = -1;
      for (const auto& [id, build] : waiting) {
        const JobRules& job = rules[build.first];
        const auto count = std::ranges::count(running, build.first,
                                              [](const Placement& one) { return one.name.job; });
        for (const AgentView& agent : queue.agents({})) {
          std::set<std::string> labels(agent.labels.begin(), agent.labels.end());
          labels.insert(agent.name);
          if (job.enabled && count < job.max_concurrent.value_or(99) &&
              agent.state == AgentState::online && agent.busy < agent.executors &&
              LabelExpression::parse(build.second).matches(labels)) {
            best = std::max(best, job.priority);
          }
        }
      }
      return best;
    };
    for (const std::string& agent : agents) {
      queue.join(agent);
    }
    for (int step = 0; step < 80; ++step) {
      const std::string job = any_of(jobs);
      if (const auto deed = random() % 10; deed < 4) {
        const std::string labels = any_of(wants);
        waiting[queue.submit(job, labels)] = {job, labels};
      } else if (deed < 7 && !running.empty()) {
        std::ranges::shuffle(running, random);
        queue.vacate(running.back().id);
        running.pop_back();
      } else if (deed == 7) {
        queue.put_job(
            rules[job] = {job, random() % 4 > 0, static_cast<int>(random() % 3), 1 + random() % 3});
      } else if (deed == 8) {
        queue.update({any_of(agents), random() % 4 > 0, {random() % 2 > 0 ? "red" : "blue"}, 1},
                     {});
      } else {
        queue.drain(any_of(agents), random() % 3 == 0);
      }
      for (int best = best_priority(); best >= 0; best = best_priority()) {
        running.push_back(queue.next().value());
        REQUIRE(rules[running.back().name.job].priority == best);
        waiting.erase(running.back().id);
      }
      REQUIRE(!queue.next());
    }
  }
}

TEST_CASE_FIXTURE(Queue, "a flood of one job starves no other") {
  join("agent");
  for (const char* job : {"a", "a", "a", "a", "b", "b", "c"}) {
    submit(job);
  }
  CHECK(run_all() == "abcabaa");
}

TEST_CASE_FIXTURE(Queue, "a higher priority goes first") {
  join("agent");
  put_job({.job = "h", .priority = 1});
  put_job({.job = "l", .priority = -1});
  for (const char* job : {"l", "n", "h", "h"}) {
    submit(job);
  }
  CHECK(run_all() == "hhnl");
}

TEST_CASE_FIXTURE(Queue, "a build that no agent fits holds up nothing, and starts when one comes") {
  join("plain");
  const AttemptId stuck = submit("a", "cuda12");
  const AttemptId other = submit("a");
  CHECK(next().value().id == other);
  CHECK(!next());
  CHECK(explain(stuck) == "no online agent matches cuda12");
  join("gpu", 1, {"cuda12"});
  CHECK(next().value().id == stuck);
}

TEST_CASE_FIXTURE(Queue, "an agent with the workspace is preferred, and then one with the jars") {
  for (const char* name : {"a", "b", "c"}) {
    join(name);
  }
  put_job({.job = "job", .jars_key = "maven"});
  put_job({.job = "sibling", .jars_key = "maven"});
  remember({.name = {"sibling"}, .agent = "b"});
  remember({.name = {"job"}, .agent = "c"});
  for (const char* expected : {"c", "b", "a"}) {
    submit("job");
    CHECK(next().value().agent == expected);
  }
}

TEST_CASE_FIXTURE(Queue, "every obstacle holds a build back, is named, and can be lifted") {
  join("agent", 2);
  const AttemptId build = submit("a");
  const auto blocked_by = [&](const std::string& reason) {
    CHECK(!next());
    CHECK(explain(build) == reason);
  };
  SUBCASE("pause") {
    pause(true);
    blocked_by("the queue is paused");
    pause(false);
  }
  SUBCASE("disabled job") {
    put_job({.job = "a", .enabled = false});
    blocked_by("job a is disabled");
    put_job({.job = "a"});
  }
  SUBCASE("max_concurrent") {
    put_job({.job = "a", .max_concurrent = 1});
    restore({{{BuildId{99}, {"a"}}}});
    occupy({AttemptId{99}, BuildId{99}, {"a"}, "agent"});
    blocked_by("job a is at its max_concurrent of 1");
    vacate(AttemptId{99});
  }
  SUBCASE("drain") {
    drain("agent", true);
    blocked_by("no agent that fits takes builds: agent is draining");
    drain("agent", false);
  }
  SUBCASE("trouble") {
    update({.agent = "agent", .online = true, .executors = 1, .trouble = "its disk is full"}, {});
    blocked_by("no agent that fits takes builds: agent says its disk is full");
    update({.agent = "agent", .online = true, .executors = 1}, {});
  }
  SUBCASE("offline") {
    update({.agent = "agent", .executors = 1}, {});
    blocked_by("no agent is online");
    update({.agent = "agent", .online = true, .executors = 1}, {});
  }
  CHECK(next().value().id == build);
}

TEST_CASE_FIXTURE(Queue,
                  "a disposable agent runs one build, not counting one that never reached it") {
  admit({"once"}, {});
  update({.agent = "once", .online = true, .executors = 4, .once = true}, {});
  submit("a");
  submit("b");
  vacate(next().value().id, false);
  submit("c");
  CHECK(run_all() == "b");
}

TEST_CASE_FIXTURE(Queue, "an ordinary agent that comes back as a disposable one gets its build") {
  join("agent");
  submit("a");
  CHECK(run_all() == "a");
  update({.agent = "agent", .online = true, .executors = 1, .once = true}, {});
  submit("b");
  CHECK(run_all() == "b");
}

TEST_CASE_FIXTURE(Queue, "a removed job leaves nothing in the queue") {
  submit("gone");
  submit("a");
  remove_job("gone");
  CHECK(status().queued == 1);
  join("agent");
  CHECK(run_all() == "a");
}

TEST_CASE_FIXTURE(Queue, "a removed agent's builds don't count against a new one of its name") {
  join("agent");
  const AttemptId old = submit("a");
  REQUIRE(next());
  remove_agent("agent");
  join("agent");
  vacate(old);
  CHECK(agents({}).at(0).busy == 0);
}

}  // namespace
}  // namespace drover
