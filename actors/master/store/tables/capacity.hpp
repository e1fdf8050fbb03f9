// How many of each thing a master keeps. docs/limits.md lists the same figures for users.
#pragma once

#include <fmt/core.h>

#include "actors/master/store/sql.hpp"
#include "messages/result.hpp"

namespace drover {

struct Capacity {
  const char* things;
  const char* rows;  ///< What follows FROM in a query for them.
  std::int64_t limit;

  bool is_exceeded(Sql& sql) const {
    return sql.number(std::string("SELECT count(*) FROM ") + rows) > limit;
  }

  /// Call it after adding one: the Error undoes the change, and replacing one is never refused.
  void enforce(Sql& sql) const {
    if (is_exceeded(sql)) {
      throw Error(Error::Kind::too_large,
                  fmt::format("a master keeps {} {} at most; remove some", limit, things));
    }
  }
};

namespace capacity {

constexpr Capacity agents{"agents", "agents", 10'000};
constexpr Capacity jobs{"jobs", "jobs WHERE definition NOT NULL", 100'000};
constexpr Capacity mirrors{"mirrors", "mirrors", 32};
constexpr Capacity pools{"pools", "pools", 100};
constexpr Capacity tools{"tools", "tools", 1000};
constexpr Capacity secrets{"secrets", "secrets", 10'000};
/// The token of the home has no part in this, so that a full master can still recover it.
constexpr Capacity tokens{"tokens", "tokens WHERE name <> 'admin' AND person = ''", 10'000};
constexpr Capacity sessions{"sessions", "tokens WHERE person <> ''", 100'000};
/// Past this, a person's oldest session ends.
constexpr std::int64_t sessions_of_a_person = 20;

}  // namespace capacity
}  // namespace drover
