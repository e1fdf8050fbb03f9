// Triggers in the store, where the test says what time it is, and in the master's tree.

#include <doctest/doctest.h>

#include "actors/master/store/life_cycle.hpp"
#include "actors/master/store/tables/job_table.hpp"
#include "actors/master/store/tables/trigger_table.hpp"
#include "tests/master/running_master.hpp"
#include "tests/master/stored_builds.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/refusal.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;
using Names = std::vector<std::string>;

struct Triggered : test::MasterDisk {
  void change(const Database::Change& change) { home->database.commit({change}).front().value(); }

  void add(const std::string& name, const Triggers& triggers, const Names& secrets = {}) {
    Job job = test::shell_job(name);
    job.secrets = secrets;
    job.triggers = triggers;
    change([&](Sql& sql) { put_job(sql, job); });
  }

  /// As if the job "hourly" had been added at that time.
  void add_hourly(Timestamp time) {
    add("hourly", {"0 * * * *", "UTC"});
    change([&](Sql& sql) {
      delete_schedule(sql, "hourly");
      put_schedule(sql, get_job(sql, "hourly"), time);
    });
  }

  std::vector<Firing> due(Timestamp time) {
    return home->database.read([&](Sql& sql) { return due_firings(sql, time); });
  }

  /// Does the timetable's work, and returns the number of new builds.
  int fire(Timestamp time, bool finish = true) {
    int count = 0;
    for (const Firing& firing : due(time)) {
      change([&](Sql& sql) {
        if (firing.submission) {
          const Acceptance accepted = accept_build(sql, *firing.submission, LogPolicy::batched);
          count += accepted.queued ? 1 : 0;
          if (finish) {
            test::end_stored(sql, accepted.build.id, {});
          }
        }
        settle_firing(sql, firing, time);
      });
    }
    return count;
  }

  /// Returns the jobs that this queues.
  Names build(const std::string& job, const Outcome& outcome = {}) {
    Names queued;
    change([&](Sql& sql) {
      const BuildId id = accept_build(sql, {job}, LogPolicy::batched).build.id;
      for (int repeat = 0; repeat < 2; ++repeat) {
        queued.clear();  // A repeat names the same builds again, and queues none.
        for (const Enqueue& next :
             test::end_stored(sql, id, {.outcome = outcome}, LogPolicy::durable).follow_ups) {
          queued.push_back(next.build.name.job);
        }
      }
    });
    return queued;
  }

  std::vector<BuildRecord> builds(const std::string& job) {
    return home->database.read([&](Sql& sql) { return list_builds(sql, {.job = job}); });
  }

  Timestamp noon = std::chrono::sys_days(std::chrono::year(2020) / 6 / 1) + 12h;
};

TEST_CASE_FIXTURE(Triggered, "triggers: a time fires once, and downtime makes one build") {
  add_hourly(noon);
  CHECK(fire(noon + 59min) == 0);
  CHECK(fire(noon + 1h) == 1);
  CHECK(fire(noon + 1h) == 0);
  CHECK(fire(noon + 100h + 5min) == 1);
  CHECK(fire(noon + 100h + 6min) == 0);
  CHECK(fire(noon + 101h) == 1);
}

TEST_CASE_FIXTURE(Triggered,
                  "triggers: a clock that steps back repeats nothing, and stalls nothing") {
  add_hourly(noon);
  CHECK(fire(noon + 1h) == 1);
  CHECK(fire(noon + 30min) + fire(noon + 1h) == 0);
  CHECK(fire(noon + 9000h) == 1);
  CHECK(fire(noon + 30min) + fire(noon + 1h) + fire(noon + 2h) == 0);
  CHECK(fire(noon + 3h) == 1);
}

TEST_CASE_FIXTURE(Triggered, "triggers: a schedule waits behind its own build, and no other") {
  add_hourly(noon);
  change([](Sql& sql) {
    accept_build(sql, {.job = "hourly", .cause = Cause::by("me")}, LogPolicy::batched);
  });
  CHECK(fire(noon + 1h, false) == 1);
  CHECK(fire(noon + 2h, false) == 0);
  const BuildRecord waiting = builds("hourly").at(0);
  change([&](Sql& sql) { test::start_stored(sql, waiting.id); });
  CHECK(fire(noon + 3h) == 1);
}

TEST_CASE_FIXTURE(Triggered, "triggers: an edit keeps a time that is due, and disabling drops it") {
  add_hourly(noon);
  add("hourly", {"0 * * * *", "UTC", {After{"other"}}});
  CHECK(due(noon + 1h).size() == 1);
  change([](Sql& sql) { enable_job(sql, "hourly", false); });
  add("hourly", {"1 * * * *", "UTC"});
  CHECK(due(wall_clock() + 2h).empty());
  const Timestamp enabled_at = wall_clock();
  change([](Sql& sql) { enable_job(sql, "hourly", true); });
  CHECK(due(wall_clock() + 2h).at(0).due_at > enabled_at);
  change([](Sql& sql) { remove_job(sql, "hourly"); });
  CHECK(due(wall_clock() + 2h).empty());
  CHECK(test::refusal([&] { add("x", {"@daily", "Mars"}); }) == test::Mentions{"time zone"});
}

TEST_CASE_FIXTURE(Triggered, "triggers: a success queues each enabled dependent once") {
  add("app", {.after = {After{"lib"}, After{"lib"}, After{"unknown"}}});
  add("deploy", {.after = {After{"lib"}}}, {"UNSET"});
  add("off", {.after = {After{"lib"}}});
  add("gone", {.after = {After{"lib"}}});
  add("lib", {});
  change([](Sql& sql) { enable_job(sql, "off", false); });
  change([](Sql& sql) { remove_job(sql, "gone"); });
  CHECK(build("lib", Outcome::fault("broken")).empty());
  CHECK(build("lib") == Names{"app", "deploy"});
  CHECK(builds("app").size() == 1);
  CHECK(builds("app").at(0).cause.text() == "after lib#2");
  CHECK(builds("app").at(0).log().policy == LogPolicy::durable);
}

TEST_CASE_FIXTURE(Triggered, "triggers: a cycle is spelt out, and changes nothing") {
  add("a", {.after = {After{"b"}}});
  add("b", {.after = {After{"x"}, After{"c"}}});
  add("c", {});
  CHECK(test::refusal([&] { add("c", {.after = {After{"a"}}}); }) ==
        test::Mentions{"cycle: c after a after b after c;"});
  CHECK(test::refusal([&] { add("d", {.after = {After{"d"}}}); }) ==
        test::Mentions{"cycle: d after d;"});
  CHECK(build("a").empty());
  add("diamond", {.after = {After{"a"}, After{"b"}}});
}

TEST_CASE_FIXTURE(Triggered,
                  "triggers: the timetable catches up once, wherever the master crashes") {
  for (std::size_t commits = 0; commits < 4; ++commits) {
    add_hourly(noon + 1h * commits);
    {
      test::RunningMaster master(*this);
      master.syncs.held = true;
      for (std::size_t done = 0; done < commits; ++done) {
        master.run();
        master.syncs.held = false;
        REQUIRE(master.syncs.run_one());
        master.syncs.held = true;
      }
    }
    const Timestamp restarted_at = wall_clock();
    test::RunningMaster master(*this);
    master.run();
    master.crash("master/timetable");
    master.advance(2min);
    REQUIRE(builds("hourly").size() == commits + 1);
    CHECK(due(restarted_at).empty());
    CHECK(master.ask<FarmStatus>(master.queue(), GetFarmStatus{}).queued == 1);
    master.ask<Result<Done>>(master.queue(), CancelBuild{builds("hourly").at(0).name}).value();
  }
}

}  // namespace
}  // namespace drover
