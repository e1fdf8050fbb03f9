#include <doctest/doctest.h>
#include <fmt/core.h>

#include "actors/master/store/database.hpp"
#include "actors/master/store/tables/agent_table.hpp"
#include "actors/master/store/tables/job_table.hpp"
#include "actors/master/store/tables/token_table.hpp"
#include "tests/master/test_store.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/paths.hpp"

namespace drover {
namespace {

struct Store {
  test::Scratch scratch;
  test::TestStore database{scratch};

  /// Empty if the change was committed.
  std::string refusal_of(const std::function<void(Sql&)>& change) {
    const Result<Done> result = database.commit({change}).front();
    return result ? "" : result.error().what();
  }

  /// In `values`, n is the row's number.
  void fill(const std::string& columns, const std::string& values, int count) {
    REQUIRE(refusal_of([&](Sql& sql) {
              sql.run(
                  fmt::format("WITH RECURSIVE rows(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM "
                              "rows WHERE n < {}) INSERT INTO {} SELECT {} FROM rows",
                              count, columns, values));
            }).empty());
  }
};

TEST_CASE_FIXTURE(Store, "a full master takes no new job, but lets one change or make room") {
  const auto put = [&](const std::string& name, const std::string& script) {
    return refusal_of([&](Sql& sql) { put_job(sql, test::shell_job(name, script)); });
  };
  REQUIRE(put("first", "true").empty());
  fill("jobs (name, definition, keep_builds)", "n, (SELECT digest FROM definitions), 1", 99'998);
  CHECK(put("last", "true").empty());
  CHECK(put("extra", "true") == "a master keeps 100000 jobs at most; remove some");
  CHECK(put("last", "false").empty());
  CHECK(refusal_of([](Sql& sql) { remove_job(sql, "first"); }).empty());
  CHECK(put("extra", "true").empty());
}

TEST_CASE_FIXTURE(Store, "a full master takes no new agent, but lets one enrol again") {
  const auto put = [&](const std::string& name, std::uint8_t key) {
    return refusal_of([&](Sql& sql) { put_agent(sql, name, Digest{{key}}, {}); });
  };
  fill("agents (name, fingerprint)", "n, n", 9'999);
  CHECK(put("last", 1).empty());
  CHECK(put("extra", 2) == "a master keeps 10000 agents at most; remove some");
  CHECK(put("last", 3).empty());
}

TEST_CASE_FIXTURE(Store, "a full master makes no new token, unless it is the home's") {
  const auto add = [&](const std::string& name) {
    return refusal_of([&](Sql& sql) { add_token(sql, {name, Role::viewer, wall_clock()}, name); });
  };
  fill("tokens (name, hash, role, created_at, jobs, names, labels)", "n, n, 'user', 0, 0, 0, 0",
       9'999);
  CHECK(add("last").empty());
  CHECK(add("extra") == "a master keeps 10000 tokens at most; remove some");
  CHECK_FALSE(database.read([](Sql& sql) { return find_token(sql, "extra"); }));
  CHECK(add("admin").empty());
}

TEST_CASE_FIXTURE(Store, "expired tokens stay until their room is needed") {
  const auto count_after_adding = [&](const std::string& name) {
    const TokenRecord record{name, Role::viewer, wall_clock(),
                             wall_clock() + std::chrono::hours(1)};
    REQUIRE(refusal_of([&](Sql& sql) { add_token(sql, record, name); }).empty());
    return database.read(list_tokens).size();
  };
  fill("tokens (name, hash, role, created_at, expires_at, jobs, names, labels)",
       "n, n, 'user', 0, nullif(n % 2, 0), '[]', '[]', '[]'", 9'999);
  CHECK(count_after_adding("last") == 10'000);
  CHECK(count_after_adding("extra") == 5'001);
}

}  // namespace
}  // namespace drover
