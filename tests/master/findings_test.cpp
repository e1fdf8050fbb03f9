// Heads, their builds and their histories in the store, where the test says what time it is.

#include <doctest/doctest.h>

#include "actors/master/store/changes.hpp"
#include "actors/master/store/database.hpp"
#include "actors/master/store/queries.hpp"
#include "tests/master/stored_builds.hpp"
#include "tests/master/test_store.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/paths.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

struct SourcedJob {
  SourcedJob() {
    job.source = Source{.url = "/shop"};
    database.commit_alone(store::PutJob{job});
  }

  WatchedJob watched() {
    return database.read(store::ListWatchedJobs{database.read(store::FindRepository{"job"})}).at(0);
  }

  Findings push(const std::string& ref, const std::string& commit) {
    const Digest definition = watched().definition;
    const Prepared prepared{definition, std::make_shared<Revision>(Revision{ref, commit})};
    return {"job", definition, {{ref, commit, prepared}}};
  }

  QueueChanges take(const Findings& findings) {
    return database.commit_alone(store::TakeFindings{findings});
  }

  void build(const std::string& ref, const std::string& commit) {
    const BuildId id = take(push(ref, commit)).queued.at(0).build.id;
    database.commit_alone([&](Sql& sql) { test::end_stored(sql, id, {}); });
  }

  std::vector<ExpiredBuild> expired_after(Duration time) {
    return database.read(store::ExpiredBuilds{gibibyte, wall_clock() + time, 1000});
  }

  test::Scratch scratch;
  test::TestStore database{scratch};
  Job job = test::shell_job("job");
};

TEST_CASE_FIXTURE(SourcedJob, "findings count once, and not at all for a job that has changed") {
  const Findings first = push("refs/heads/main", "a");
  CHECK(take(first).queued.size() == 1);
  CHECK(take(first).queued.empty());
  const Findings stale = push("refs/heads/main", "b");
  job.priority = 1;
  database.commit_alone(store::PutJob{job});
  CHECK(take(stale).queued.empty());
  CHECK(database.read(store::ListHeads{"job"}) == Heads{{"refs/heads/main", "a"}});
}

TEST_CASE_FIXTURE(SourcedJob, "a deleted branch's builds go after a week, and then its row") {
  build("refs/heads/main", "a");
  build("refs/heads/topic", "b");
  take({.job = "job", .definition = watched().definition, .gone_refs = {"refs/heads/topic"}});
  CHECK(expired_after(std::chrono::days(6)).empty());
  const auto expired = expired_after(std::chrono::days(8));
  REQUIRE(expired.size() == 1);
  CHECK(expired.front().name.number == 2);
  database.commit_alone(store::DeleteBuilds{expired});
  CHECK(database.read([](Sql& sql) { return sql.number("SELECT count(*) FROM refs"); }) == 1);
}

TEST_CASE_FIXTURE(SourcedJob, "a schedule leaves one build due until the watcher has its commit") {
  job.triggers.cron = "* * * * *";
  database.commit_alone(store::PutJob{job});
  for (const Duration later : {2min, 4min}) {
    const Firing firing = database.read(store::DueFirings{wall_clock() + later}).at(0);
    CHECK_FALSE(firing.submission);
    database.commit_alone(store::SettleFiring{firing, wall_clock()});
    database.commit_alone(store::SettleFiring{firing, wall_clock()});
  }
  REQUIRE(watched().due.size() == 1);
  Findings findings = push("refs/heads/main", "a");
  findings.due_builds = {{watched().due.front(), findings.heads.front().build.value()}};
  findings.heads.clear();
  CHECK(take(findings).queued.size() == 1);
  CHECK(take(findings).queued.empty());
  CHECK(database.read(store::GetBuild{"job"}).cause.text() == "cron schedule");
}

TEST_CASE_FIXTURE(SourcedJob,
                  "the outbox keeps a destination's latest thousand, and their builds") {
  job.keep.builds = 1;
  job.notify = {{.on = {Occasion::always}, .url = "http://chat/hook"}};
  database.commit_alone(store::PutJob{job});
  database.commit_alone([](Sql& sql) {
    for (int count = 0; count < 1002; ++count) {
      const Prepared prepared{current_definition(sql, "job"), std::make_shared<Revision>()};
      test::end_stored(sql, accept_build(sql, {.job = "job", .prepared = prepared}, {}).build.id,
                       {});
    }
  });
  CHECK(database.read(store::ListDestinations{}).at(0).waiting == 1000);
  CHECK(expired_after(1h).size() == 2);
}

}  // namespace
}  // namespace drover
