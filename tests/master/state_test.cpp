#include <doctest/doctest.h>
#include <sys/resource.h>

#include <csignal>

#include "actors/master/master_home.hpp"
#include "actors/master/store/changes.hpp"
#include "actors/master/store/life_cycle.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/master/store/retention.hpp"
#include "actors/master/store/tables/attempt_table.hpp"
#include "actors/master/store/tables/build_table.hpp"
#include "actors/master/store/tables/job_table.hpp"
#include "actors/master/store/tables/token_table.hpp"
#include "actors/platform/process.hpp"
#include "tests/master/stored_builds.hpp"
#include "tests/master/test_store.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/paths.hpp"

namespace drover {
namespace {

struct State {
  test::Scratch scratch;
  test::TestStore database{scratch};
  Job job{{.steps = test::scripts({"true"})}, "job", "", {{"WHO", {"nobody"}}}};

  template <class Change>
  auto change(Change change) {
    std::optional<std::invoke_result_t<Change, Sql&>> value;
    database.commit({[&](Sql& sql) { value = change(sql); }}).front().value();
    return *value;
  }

  BuildRecord submit(const std::string& key = "", const Variables& parameters = {}) {
    return change([&](Sql& sql) {
      return accept_build(sql, {"job", job, parameters, {}, key}, LogPolicy::staged).build;
    });
  }
  std::optional<Enqueue> finish(BuildId id, const Outcome& outcome) {
    const auto queued = change([&](Sql& sql) {
                          return test::end_stored(sql, id, {.outcome = outcome});
                        }).follow_ups;
    return queued.empty() ? std::nullopt : std::optional(queued.front());
  }
  BuildRecord stored(BuildId id) {
    return database.read([&](Sql& sql) { return find_build(sql, id).value(); });
  }
};

TEST_CASE_FIXTURE(State,
                  "a build is stored whole, with the job's defaults and the master's policy") {
  const BuildRecord build = submit();
  change([&](Sql& sql) { return test::start_stored(sql, build.id); });
  const std::vector<StepRecord> steps{{0, 3, Duration(40), true, {2, 900}}};
  const Outcome outcome{BuildResult::failure, 3, "step 1 exited with 3"};
  change([&](Sql& sql) {
    return test::end_stored(
        sql, build.id, {{steps, {LogPolicy::batched, ByteOffset{500}, ByteOffset{500}}}, outcome});
  });
  const BuildRecord found = stored(build.id);
  CHECK(build.attempts.at(0).log.policy == LogPolicy::staged);
  CHECK(found.name == BuildName{"job", 1});
  CHECK(found.parameters.at("WHO") == "nobody");
  CHECK(found.state == BuildState::finished);
  CHECK(found.attempts.at(0).agent == "a");
  CHECK(found.outcome == outcome);
  CHECK(found.attempts.at(0).steps == steps);
  CHECK(found.attempts.at(0).log.policy == LogPolicy::batched);
  CHECK(found.attempts.at(0).log.durable == ByteOffset{500});
}

TEST_CASE_FIXTURE(State, "a repeated idempotency key makes one build") {
  const BuildRecord first = submit("key");
  CHECK(submit("key").id == first.id);
  CHECK(submit().name.number == 2);
  CHECK(submit().name.number == 3);
}

TEST_CASE_FIXTURE(State, "a build runs its job as it stood at submission") {
  const BuildRecord build = submit();
  job.steps = test::scripts({"changed"});
  submit();
  CHECK(database.read(store::GetDefinition{stored(build.id).definition}).find("changed") ==
        std::string::npos);
}

TEST_CASE_FIXTURE(State, "a build that is cancelled in the queue never starts") {
  const BuildRecord build = submit();
  const auto cancel = [&](Sql& sql) { return cancel_build(sql, build.name, "ops"); };
  CHECK(change(cancel).outcome.value().why == "cancelled by ops before it started");
  BuildRecord started = build;
  started.state = started.attempts.at(0).state = BuildState::running;
  CHECK(database.commit_alone(store::SaveBuild{started}).was_finished);
  CHECK(stored(build.id).attempts.at(0).state == BuildState::finished);
  CHECK_THROWS_WITH(change(cancel), "build 1 of job has finished already");
}

TEST_CASE_FIXTURE(State, "a finished build never changes") {
  const BuildRecord build = submit();
  finish(build.id, {});
  finish(build.id, Outcome::lost("late"));
  CHECK(stored(build.id).outcome.value().result == BuildResult::success);
}

TEST_CASE_FIXTURE(State, "only a lost build is retried, and only as often as its job asks") {
  CHECK(!finish(submit().id, Outcome::lost("gone")));
  job.retries_when_lost = 2;
  CHECK(!finish(submit().id, Outcome::fault("broken")));
  BuildId id = submit("", {{"WHO", "me"}}).id;
  for (int retry = 0; retry < 2; ++retry) {
    id = finish(id, Outcome::lost("gone")).value().build.id;
  }
  CHECK(stored(id).parameters.at("WHO") == "me");
  CHECK(stored(id).cause.text() == "retry of lost build 4");
  CHECK(stored(BuildId{to_number(id) - 1}).outcome->why == "gone; build 5 repeats it");
  CHECK(!finish(id, Outcome::lost("gone")));
}

TEST_CASE_FIXTURE(State, "a removed job never uses a build number again") {
  const BuildRecord build = submit();
  const auto remove = [](Sql& sql) { remove_job(sql, "job"); };
  CHECK(!database.commit({remove}).front());
  finish(build.id, {});
  CHECK(database.commit({remove}).front());
  CHECK(database.read(list_jobs).empty());
  CHECK(submit().name.number == 2);
}

TEST_CASE_FIXTURE(State, "pages of builds come newest first, with no gap and no repeat") {
  for (int count = 0; count < 5; ++count) {
    submit();
  }
  finish(BuildId{4}, {});
  const auto numbers = [&](const BuildQuery& query) {
    std::string text;
    for (const auto& build : database.read([&](Sql& sql) { return list_builds(sql, query); })) {
      text += std::to_string(build.name.number);
    }
    return text;
  };
  CHECK(numbers({.limit = 2}) == "54");
  CHECK(numbers({.job = "job", .before = BuildId{4}}) == "321");
  CHECK(numbers({.state = BuildState::queued}) == "5321");
  CHECK(numbers({.state = BuildState::finished}) == "4");
}

TEST_CASE_FIXTURE(State, "a refused change is undone alone, and the rest of its group is made") {
  const auto refused = [&](Sql& sql) { accept_build(sql, {"job", job, {{"WOH", "x"}}}, {}); };
  const auto results = database.commit({refused, [](Sql& sql) { pause_queue(sql, true); }});
  CHECK(!results[0]);
  CHECK(results[1]);
  CHECK(database.read(list_jobs).empty());
  CHECK(database.read(is_queue_paused));
}

TEST_CASE_FIXTURE(State, "when the disk takes no more, nothing is stored until it recovers") {
  const BuildRecord before = submit();
  rlimit usual{};
  ::getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full{1, usual.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &full);
  const auto refused = result_of([&] { submit(); });
  const auto readable = result_of([&] { stored(before.id); });
  ::setrlimit(RLIMIT_FSIZE, &usual);

  CHECK(!refused);
  CHECK(readable);
  CHECK(std::string(database.trouble().value().what()).find("state.db") != std::string::npos);
  CHECK(submit().name.number == 2);
  CHECK_FALSE(database.trouble());
}

TEST_CASE_FIXTURE(State, "a full queue still answers a repeated submission with its build") {
  const BuildId id = submit("key").id;
  const auto again = [&](const std::string& key) {
    return result_of([&] {
      return database.commit_alone(store::AcceptBuild{{"job", job, {}, {}, key}, {}, "full"});
    });
  };
  CHECK(again("key").value().build.id == id);
  CHECK(!again("other"));
  CHECK(!again(""));
}

struct History : State {
  /// Finishes a build with a log of 1,000 bytes, `days` ago.
  void add(const std::string& name, int days, BuildResult result = BuildResult::failure) {
    job.name = name;
    change([&](Sql& sql) {
      BuildRecord build = accept_build(sql, {name, job}, {}).build;
      build.finished_at = wall_clock() - std::chrono::days(days);
      build.outcome = Outcome{result};
      build.attempts.at(0).log.durable = ByteOffset{1000};
      build.attempts.at(0).finish(build.name, {result});
      save_attempt(sql, build.id, build.attempts.at(0));
      update_build(sql, build);
      return build;
    });
  }

  std::string sweep(std::uint64_t history_limit = gibibyte, std::size_t batch = 100) {
    return change([&](Sql& sql) {
      const auto expired = expired_builds(sql, history_limit, wall_clock(), batch);
      delete_builds(sql, expired);
      std::string names;
      for (const ExpiredBuild& build : expired) {
        names += build.name.text() + " ";
      }
      return names;
    });
  }
};

TEST_CASE_FIXTURE(
    History, "a job keeps its latest builds, whatever the clock said, and its unfinished ones") {
  job.keep.builds = 2;
  submit();
  for (const int days : {-1, -2, 7, 8, 9}) {
    add("job", days);
  }
  CHECK(sweep(gibibyte, 2) == "job#2 job#3 ");
  CHECK(sweep() == "job#4 ");
  CHECK(sweep().empty());
}

TEST_CASE_FIXTURE(History, "the history limit takes the first builds, whatever the clock said") {
  for (const int days : {-1, -1, 3, 2}) {
    add("job", days);
  }
  CHECK(sweep(2000) == "job#1 job#2 ");
}

TEST_CASE_FIXTURE(History, "builds expire by age, except a job's last") {
  job.keep.age = std::chrono::days(5);
  for (const int days : {9, 6, 4, 1}) {
    add("busy", days);
  }
  add("idle", 30);
  add("idle", 20);
  CHECK(sweep() == "busy#1 busy#2 idle#1 ");
  CHECK(sweep().empty());
}

TEST_CASE_FIXTURE(History, "past the history limit the oldest builds of all jobs go") {
  for (const int days : {8, 6, 4}) {
    add("a", days);
    add("b", days - 1);
  }
  CHECK(sweep(6000).empty());
  CHECK(sweep(3500) == "a#1 b#1 a#2 ");
  job.keep.builds = 2;
  add("a", 2);
  add("a", 1);
  CHECK(sweep(0) == "a#3 b#2 a#4 ");
}

TEST_CASE_FIXTURE(History, "a job's last success is spared, until there is a later one") {
  std::uint64_t history_limit = gibibyte;
  SUBCASE("by count") { job.keep.builds = 1; }
  SUBCASE("by age") { job.keep.age = std::chrono::days(1); }
  SUBCASE("by size") { history_limit = 0; }
  add("job", 9, BuildResult::success);
  add("job", 8, BuildResult::success);
  add("job", 7);
  add("job", 6);
  CHECK(sweep(history_limit) == "job#1 job#3 ");
  CHECK(sweep(history_limit).empty());
  add("job", 5, BuildResult::success);
  CHECK(sweep(history_limit) == "job#2 job#4 ");
}

TEST_CASE_FIXTURE(History, "a removed job's history and definition go, but not a queued build's") {
  add("gone", 1, BuildResult::success);
  job.name = "job";
  const BuildRecord queued = submit();
  job.steps = test::scripts({"changed"});
  submit();
  CHECK(!database.read(has_unused_definitions));
  database.commit({[](Sql& sql) { remove_job(sql, "gone"); }});
  CHECK(sweep() == "gone#1 ");
  CHECK(database.read(has_unused_definitions));
  database.commit({delete_unused_definitions});
  CHECK(!database.read(has_unused_definitions));
  CHECK(!change([&](Sql& sql) { return test::start_stored(sql, queued.id); }).was_finished);
}

TEST_CASE("a home is refused while it is in use, and untouched if it is from a later version") {
  const test::Scratch scratch;
  const auto refusal = [&] {
    return std::string(result_of([&] { const MasterHome home(scratch / "home"); }).error().what());
  };
  {
    MasterHome home(scratch / "home");
    CHECK(refusal().find("is in use") != std::string::npos);
    home.database.commit({[](Sql& sql) { sql.run_script("PRAGMA user_version = 99"); }});
  }
  const std::string store = read_file(scratch / "home/state.db");
  CHECK(refusal().find("version 99") != std::string::npos);
  CHECK(read_file(scratch / "home/state.db") == store);
  scratch.write("home/format", "drover master 99\n");
  CHECK(refusal().find("format 99") != std::string::npos);
}

TEST_CASE("the causes that the first release wrote as sentences become values") {
  const test::Scratch scratch;
  const fs::path packed = test::source_folder() / "tests/fixtures/homes-1.tar.gz";
  REQUIRE(wait_for_process(start_process(
              {{"/bin/tar", "-xzof", packed.string()}, {{"PATH", "/bin"}}, scratch.path()})) == 0);
  const std::vector<Cause> causes{Cause::by("after"),
                                  {Cause::Kind::schedule},
                                  {Cause::Kind::upstream, "", {"lib-2.x", 17}},
                                  {Cause::Kind::retry, "", {"made", 3}},
                                  {Cause::Kind::restore, "", {"made", 3}}};
  {
    Sql old(scratch / "master/state.db");
    for (std::size_t index = 0; index < causes.size(); ++index) {
      old.run(
          "INSERT INTO builds (job, number, definition, parameters, labels, cause, retries, "
          "log_policy, queued_at) "
          "SELECT job, ?, definition, parameters, labels, ?, 0, log_policy, 0 FROM builds WHERE "
          "job = 'made' LIMIT 1",
          {100 + index, causes[index].text()});
    }
  }
  Database database(scratch / "master/state.db");
  for (std::size_t index = 0; index < causes.size(); ++index) {
    const BuildRecord build =
        database.read([&](Sql& sql) { return get_build(sql, "made", 100 + index); });
    CHECK(build.cause == causes[index]);
    CHECK(to_number(build.attempts.at(0).id) == to_number(build.id));  // Agents hold it by that id.
  }
}

TEST_CASE("the admin token lasts across starts, and is replaced if its file is deleted") {
  const test::Scratch scratch;
  const auto start = [&] {
    const MasterHome home(scratch.path());
    const std::string text = read_file(scratch / "admin.token");
    return text.substr(0, text.size() - 1);
  };
  const std::string first = start();
  CHECK(start() == first);
  CHECK(fs::status(scratch / "admin.token").permissions() == (fs::owner_read | fs::owner_write));
  CHECK(read_file(scratch / "state.db").find(first) == std::string::npos);
  fs::remove(scratch / "admin.token");
  const std::string second = start();
  Database database(scratch / "state.db");
  CHECK(!database.read([&](Sql& sql) { return find_token(sql, first); }));
  CHECK(database.read([&](Sql& sql) { return find_token(sql, second); }).value().role ==
        Role::admin);
}

}  // namespace
}  // namespace drover
