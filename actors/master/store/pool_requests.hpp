// Pools and their machines: the store's requests about them, as changes.hpp and queries.hpp have
// the others.
#pragma once

#include "messages/pool.hpp"

namespace drover {

class Sql;

namespace store {

// clang-format off
struct ListPools { std::vector<PoolContents> operator()(Sql& sql) const; };
struct FindPool { std::string name; std::optional<PoolContents> operator()(Sql& sql) const; };

struct PutPool { PoolRecord pool; bool keeps_teams = false; void operator()(Sql& sql) const; };
struct RemovePool { std::string name; void operator()(Sql& sql) const; };
struct ForgetMachine { std::string name; void operator()(Sql& sql) const; };
// clang-format on

/// Also deletes a pool that has been removed, and has no machine left.
struct ChangePool {
  std::string pool;
  Variables tokens;                   ///< Of new machines, by their names.
  std::vector<std::string> given_up;  ///< Each is to be stopped, unless an attempt runs there.

  void operator()(Sql& sql) const;
};

}  // namespace store
}  // namespace drover
