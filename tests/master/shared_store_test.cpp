// These need PostgreSQL; see test_store.hpp.
#include <random>

#include "actors/master/store/changes.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/master/store/schema.hpp"
#include "tests/master/test_store.hpp"

namespace drover {
namespace {

using test::rows_in;

struct Shared {
  test::Scratch scratch;
  test::TestStore database{scratch};
  test::Sharer& holder = database.holder.value();
  test::Sharer& standby = database.standby.value();
};

TEST_SUITE("shared" * doctest::skip(test::test_database() == nullptr)) {
  TEST_CASE_FIXTURE(Shared, "any bytes in any key come through, whatever is replaced or undone") {
    std::mt19937 random(1);
    const auto text = [&] {
      constexpr std::array<std::string_view, 8> pieces{"a",  "é",  "\xff",    "\"",
                                                       "\\", "\n", {"\0", 1}, "\\u0000"};
      return std::string(pieces.at(random() % 8)) + std::string(pieces.at(random() % 8));
    };
    const auto change = [&](Sql& sql) {
      switch (random() % 6) {
        case 0:
          sql.run("REPLACE INTO refs (job, ref, head) VALUES ('j', ?, ?)", {text(), text()});
          break;
        case 1:
          sql.run("UPDATE OR REPLACE refs SET ref = ? WHERE ref = ?", {text(), text()});
          break;
        case 2:
          sql.run("REPLACE INTO tails VALUES (?, 1, 0, ?, ?, ?)",
                  {text(), INT64_MIN, INT64_MAX, text()});
          break;
        case 3:
          sql.run("DELETE FROM tails WHERE job < ?", {text()});
          break;
        case 4:
          sql.run("INSERT INTO due_builds (job, cause, ref, head) VALUES ('', '', '', ?)",
                  {text()});
          break;
        default:
          sql.run("DELETE FROM due_builds");
      }
      if (random() % 5 == 0) {
        throw Error(Error::Kind::conflict, "refused");
      }
    };
    for (int round = 0; round < 60; ++round) {
      database.commit(std::vector<Database::Change>(1 + random() % 20, change));
      if (random() % 3 == 0) {
        standby.follow();
        REQUIRE(rows_in(standby.file) == rows_in(holder.file));
      }
    }
  }

  TEST_CASE_FIXTURE(
      Shared,
      "a holder that has shown life keeps the lease, and one that lost it commits nothing") {
    const SharedFarm seen = standby.store.require_farm();
    database.commit_alone(store::PauseQueue{true});
    CHECK_FALSE(standby.store.take_lease(seen, "standby"));

    standby.take_lease();
    CHECK(standby.store.require_farm().epoch > seen.epoch);
    CHECK_FALSE(holder.store.renew_lease(seen.epoch));
    CHECK_THROWS_WITH(database.commit_alone(store::PauseQueue{false}), doctest::Contains("fenced"));
    holder.store.give_up_lease(seen.epoch);
    CHECK(standby.store.require_farm().holder == standby.file.string());
    CHECK(Database(standby.file).read(store::TakeSnapshot{}).paused);
  }

  TEST_CASE_FIXTURE(Shared, "a commit whose answer was lost is undone by the next") {
    bool loses_answer = true;
    Database unlucky(holder.file, [&](const std::vector<SharedRow>& rows) {
      holder.publisher()(rows);
      if (std::exchange(loses_answer, false)) {
        throw Error(Error::Kind::unavailable, "lost");
      }
    });
    CHECK_THROWS(unlucky.commit_alone(store::AddAuditEntry{{.who = "somebody"}}));
    standby.follow();
    CHECK(rows_in(standby.file) != rows_in(holder.file));
    unlucky.commit_alone(store::PauseQueue{true});
    standby.follow();
    CHECK(Sql(standby.file).number("SELECT count(*) FROM audit") == 0);
  }

  TEST_CASE_FIXTURE(Shared, "a database that has lost a commit takes no more from its holder") {
    database.commit_alone(store::PauseQueue{true});
    Postgres server(test::test_database(), lease_time);
    server.run("UPDATE drover_farm SET commit = commit - 1");
    CHECK_THROWS_WITH(database.commit_alone(store::PauseQueue{false}), doctest::Contains("fenced"));
    server.run("UPDATE drover_farm SET commit = commit + 1");
  }

  TEST_CASE_FIXTURE(Shared,
                    "old deletions are forgotten, and a standby that has missed them starts anew") {
    database.commit_alone(store::AddAuditEntry{{.who = "somebody"}});
    standby.follow();
    database.commit_alone([](Sql& sql) { sql.run("DELETE FROM audit"); });
    Postgres server(test::test_database(), lease_time);
    server.run("UPDATE drover_farm SET commit = commit + 30000");
    CHECK(holder.store.renew_lease(holder.store.require_farm().epoch));
    CHECK(server.run("SELECT 1 FROM drover_rows WHERE value IS NULL").empty());
  }

  TEST_CASE("a takeover migrates an earlier store, and a later one is refused") {
    const test::Scratch scratch;
    {
      Sql old(scratch / "old.db");
      migrate(old, 1, Durability::none);
      old.run("INSERT INTO jobs (name, keep_builds) VALUES ('kept', 5)");
    }
    test::found_farm(scratch / "old.db");
    test::Sharer first(scratch / "first.db");
    test::Sharer second(scratch / "second.db");
    second.follow();
    first.take_lease();
    second.follow();
    { const Database migrated(scratch / "old.db"); }
    CHECK(rows_in(first.file) == rows_in(scratch / "old.db"));
    CHECK(rows_in(second.file) == rows_in(first.file));

    Postgres(test::test_database(), lease_time)
        .run("UPDATE drover_farm SET version = 99, commit = commit + 1");
    CHECK_THROWS_WITH(second.follow(), doctest::Contains("run a newer drover"));
  }
}

}  // namespace
}  // namespace drover
