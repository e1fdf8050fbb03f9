// Locks and shared workspaces, through the queue that hands them out.
#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "actors/master/scheduling/build_queue.hpp"

namespace drover {
namespace {

struct Pipelines : BuildQueue {
  void join(const std::string& name, std::uint32_t executors) {
    admit({name}, {});
    update({name, true, {}, executors}, {});
  }

  BuildTicket build(const std::string& job, const std::string& lock = "",
                    const std::vector<std::string>& stage_locks = {}) {
    ++last_id;
    return {BuildId{last_id}, {job, last_id}, {lock, stage_locks, false}};
  }

  AttemptId stage(const BuildTicket& ticket, QueuedAttempt attempt = {}) {
    attempt.id = AttemptId{++last_id};
    add({ticket, {attempt}});
    return attempt.id;
  }

  std::uint64_t last_id = 0;
};

TEST_CASE_FIXTURE(
    Pipelines,
    "a lock goes to the first that asked, whatever the priorities, and holds no executor") {
  join("a", 2);
  put_job({.job = "urgent", .priority = 9});
  const AttemptId holder = stage(build("x"), {.lock = "prod"});
  REQUIRE(next().value().id == holder);
  const AttemptId first = stage(build("x"), {.lock = "prod"});
  stage(build("urgent"), {.lock = "prod"});
  const AttemptId free = stage(build("x"));
  CHECK(next().value().id == free);
  CHECK(explain(first) == R"(waiting for the lock "prod", which x#1 holds)");
  vacate(holder);
  vacate(free);
  CHECK(next().value().id == first);
  CHECK(!next());
}

TEST_CASE_FIXTURE(Pipelines, "max_concurrent counts builds, and one that has begun goes first") {
  join("a", 1);
  put_job({.job = "x", .max_concurrent = 2});
  const BuildTicket first = build("x");
  stage(first);
  stage(build("x"));
  const AttemptId third = stage(build("x"));
  vacate(next().value().id);
  const AttemptId later_stage = stage(first);
  CHECK(next().value().id == later_stage);
  vacate(later_stage);
  vacate(next().value().id);
  CHECK(!next());
  end_build(first.id);
  CHECK(next().value().id == third);
}

TEST_CASE_FIXTURE(Pipelines,
                  "stages that share a workspace follow the first, and no other build gets it") {
  join("a", 2);
  join("b", 2);
  const BuildTicket first = build("x");
  stage(first, {.shares_workspace = true});
  stage(first, {.shares_workspace = true});
  const AttemptId third = stage(first, {.shares_workspace = true});
  const Placement one = next().value();
  drain(one.agent, true);
  const Placement two = next().value();
  CHECK(std::tie(two.agent, two.workspace_slot) == std::tie(one.agent, one.workspace_slot));
  CHECK(!next());
  vacate(third);
  vacate(one.id);
  vacate(two.id);
  drain(one.agent, false);
  stage(build("x"), {.labels = one.agent, .shares_workspace = true});
  CHECK(next().value().workspace_slot != one.workspace_slot);
}

TEST_CASE_FIXTURE(Pipelines,
                  "a stage is stranded once its workspace's agent has outstayed the grace") {
  using std::chrono::seconds;
  join("a", 1);
  const BuildTicket ticket = build("x");
  stage(ticket, {.shares_workspace = true});
  vacate(next().value().id);
  update({.agent = "a"}, {});
  const AttemptId waiting = stage(ticket, {.shares_workspace = true});
  CHECK(explain(waiting) == "agent a has the build's workspace, and is offline");
  CHECK(stranded(Time() + seconds(5), seconds(5)).empty());
  CHECK(stranded(Time() + seconds(6), seconds(5)).at(0).attempt == waiting);
}

TEST_CASE_FIXTURE(Pipelines, "the agent that has a stage's inputs is preferred while it is free") {
  join("a", 1);
  join("b", 1);
  for (const char* expected : {"b", "a"}) {
    stage(build("x"), {.preferred_agent = "b"});
    CHECK(next().value().agent == expected);
  }
}

/// Builds of three stages each, with random locks on the jobs and on the stages.
class Contest {
 public:
  explicit Contest(unsigned seed) : random_(seed) {
    queue_.join("a", 1 + below(4));
    for (const char* job : {"x", "y"}) {
      queue_.put_job({job, true, static_cast<int>(below(2)), 1 + below(3)});
    }
  }

  void play() {
    for (int unborn = 12; unborn > 0 || !builds_.empty();) {
      if (unborn > 0 && (running_.empty() || below(2) == 0)) {
        --unborn;
        submit();
      } else {
        REQUIRE_MESSAGE(!running_.empty(), "the builds wait for each other");
        end_one();
      }
      while (const auto placement = queue_.next()) {
        builds_.at(placement->build).has_begun = true;
        running_.push_back(*placement);
      }
      check_holders();
    }
  }

 private:
  struct Build {
    BuildTicket ticket;
    std::vector<std::string> stages;  ///< Their locks.
    int under_way = 0;
    bool has_begun = false;
  };

  std::uint32_t below(std::uint32_t limit) { return static_cast<std::uint32_t>(random_() % limit); }

  std::string any_lock(const std::string& but) {
    const std::string lock = std::array{"", "A", "B", "C"}.at(below(4));
    return lock == but ? "" : lock;
  }

  void submit() {
    const std::string own = any_lock("");
    const std::vector stages{any_lock(own), any_lock(own), any_lock(own)};
    std::vector wanted = stages;
    std::erase(wanted, "");
    const BuildTicket ticket = queue_.build(below(2) == 0 ? "x" : "y", own, wanted);
    go_on(builds_[ticket.id] = {ticket, stages});
  }

  /// With one stage, or some at once.
  void go_on(Build& build) {
    while (!build.stages.empty() && (build.under_way == 0 || below(2) == 0)) {
      queue_.stage(build.ticket, {.lock = build.stages.back()});
      build.stages.pop_back();
      ++build.under_way;
    }
  }

  void end_one() {
    std::ranges::shuffle(running_, random_);
    const Placement ended = running_.back();
    running_.pop_back();
    queue_.vacate(ended.id);
    Build& build = builds_.at(ended.build);
    --build.under_way;
    go_on(build);
    if (build.under_way == 0) {
      queue_.end_build(ended.build);
      builds_.erase(ended.build);
    }
  }

  void check_holders() const {
    std::multiset<std::string> held;
    for (const Placement& placement : running_) {
      held.insert(placement.lock);
    }
    for (const auto& [id, build] : builds_) {
      held.insert(build.has_begun ? build.ticket.claims.lock : "");
    }
    for (const char* lock : {"A", "B", "C"}) {
      REQUIRE(held.count(lock) <= 1);
    }
  }

  std::mt19937 random_;
  Pipelines queue_;
  std::map<BuildId, Build> builds_;
  std::vector<Placement> running_;
};

TEST_CASE("no lock has two holders, and no order of locks keeps a build from ending") {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    CAPTURE(seed);
    Contest(seed).play();
  }
}

}  // namespace
}  // namespace drover
