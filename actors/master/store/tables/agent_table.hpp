// The members of the farm.
#pragma once

#include "actors/master/store/sql.hpp"
#include "messages/scheduling.hpp"

namespace drover {

std::optional<AgentRecord> find_agent(Sql& sql, const std::string& name);
std::vector<AgentRecord> list_agents(Sql& sql);

/// Adds the agent, or gives its name to a new key. A key keeps the limit that it first came with.
void put_agent(Sql& sql, const std::string& name, const Digest& fingerprint,
               const std::vector<std::string>& allowed_labels = {}, const Teams& teams = {});
/// Remembers what the agent offers, to list it while it is offline.
void describe_agent(Sql& sql, const Presence& presence);
/// These two throw if there is no such agent.
void drain_agent(Sql& sql, const std::string& name, bool draining);
void reserve_agent(Sql& sql, const std::string& name, const Teams& teams);
void delete_agent(Sql& sql, const std::string& name);
/// Does nothing unless it is disposable.
void delete_disposable_agent(Sql& sql, const std::string& name, const Digest& fingerprint);

}  // namespace drover
