// A store for a test. It is in PostgreSQL if DROVER_TEST_DATABASE names one, whose farm it
// replaces; tests/standby/store_test.py runs the tests that way. A standby's copy must then end up
// the same.
#pragma once

#include <doctest/doctest.h>

#include <cstdlib>

#include "actors/master/store/database.hpp"
#include "actors/master/store/shared/postgres.hpp"
#include "actors/master/store/shared/rows.hpp"
#include "actors/master/store/shared_store.hpp"
#include "tests/support/paths.hpp"

namespace drover::test {

inline const char* test_database() { return std::getenv("DROVER_TEST_DATABASE"); }

/// As texts, so that a failed check shows them.
inline std::set<std::string> rows_in(const fs::path& file) {
  std::set<std::string> rows;
  Sql sql(file);
  Rows(sql).each([&](const SharedRow& row) { rows.insert(row.table + row.key + row.value); });
  return rows;
}

inline void found_farm(const fs::path& file) {
  Postgres(test_database(), 6 * lease_time)
      .run("DROP TABLE IF EXISTS drover_farm, drover_rows, drover_masters");
  SharedStore(test_database(), 6 * lease_time).found({}, file);
}

/// One master's side of the database.
struct Sharer {
  explicit Sharer(fs::path copy) : file(std::move(copy)) {}

  void follow() { store.follow(store.require_farm(), file); }
  void take_lease() {
    store.adopt(store.take_lease(store.require_farm(), file.string()).value(), file);
  }
  Database::Publish publisher() {
    return [this](const std::vector<SharedRow>& rows) {
      if (!store.write(rows)) {
        throw Error(Error::Kind::unavailable, "it is fenced");
      }
    };
  }

  fs::path file;
  SharedStore store{test_database(), 6 * lease_time};
};

struct Sharers {
  explicit Sharers(const Scratch& scratch) {
    if (test_database() != nullptr) {
      {
        const Database fresh(scratch / "state.db");
      }
      found_farm(scratch / "state.db");
      holder.emplace(scratch / "state.db").take_lease();
      standby.emplace(scratch / "standby.db").follow();
    }
  }
  Sharers(const Sharers&) = delete;
  Sharers& operator=(const Sharers&) = delete;
  ~Sharers() {
    if (standby) {
      const auto are_alike = result_of([this] {
        standby->follow();
        return rows_in(standby->file) == rows_in(holder->file);
      });
      CHECK((are_alike && are_alike.value()));
    }
  }

  std::optional<Sharer> holder;
  std::optional<Sharer> standby;
};

struct TestStore : Sharers, Database {
  explicit TestStore(const Scratch& scratch)
      : Sharers(scratch),
        Database(scratch / "state.db", holder ? holder->publisher() : Publish()) {}
};

}  // namespace drover::test
