// The agents that were spawned, with the order that makes each again. A row goes with its agent.
#pragma once

#include "actors/master/store/sql.hpp"
#include "messages/spawn.hpp"

namespace drover {

std::optional<SpawnOrder> find_spawned_host(Sql& sql, const std::string& name);
std::vector<SpawnOrder> spawned_hosts(Sql& sql);
/// Does nothing if the agent has been removed meanwhile.
void put_spawned_host(Sql& sql, const SpawnOrder& order);

}  // namespace drover
