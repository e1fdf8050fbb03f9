#include "actors/master/store/tables/agent_table.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "actors/master/store/tables/capacity.hpp"
#include "actors/master/store/tables/columns.hpp"
#include "actors/master/store/tables/pool_table.hpp"
#include "messages/build_json.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

const std::string select_agents =
    "SELECT name, fingerprint, labels, executors, once, draining, allowed_labels, teams "
    "FROM agents ";

AgentRecord read_agent(Row& row) {
  return {row.text(),
          row.digest(),
          read_json<std::vector<std::string>>(row),
          row.number<std::uint32_t>(),
          row.number<bool>(),
          row.number<bool>(),
          read_json<std::vector<std::string>>(row),
          read_teams(row)};
}

void require_agent(std::int64_t changed, const std::string& name) {
  if (changed == 0) {
    throw Error(Error::Kind::not_found,
                fmt::format("there is no agent \"{}\"; `drover agents` lists them", name));
  }
}

}  // namespace

std::optional<AgentRecord> find_agent(Sql& sql, const std::string& name) {
  return sql.one(select_agents + "WHERE name = ?", {name}, read_agent);
}

std::vector<AgentRecord> list_agents(Sql& sql) { return sql.all(select_agents, {}, read_agent); }

void put_agent(Sql& sql, const std::string& name, const Digest& fingerprint,
               const std::vector<std::string>& allowed_labels, const Teams& teams) {
  sql.run(
      "INSERT INTO agents (name, fingerprint, allowed_labels, teams) VALUES (?1, ?2, ?3, ?4) "
      "ON CONFLICT (name) DO UPDATE SET fingerprint = ?2, allowed_labels = ?3, teams = ?4 "
      "WHERE fingerprint != ?2",
      {name, fingerprint, to_text(allowed_labels), text_of(teams)});
  capacity::agents.enforce(sql);
}

void describe_agent(Sql& sql, const Presence& presence) {
  // Writing nothing when nothing has changed spares a sync.
  sql.run(
      "UPDATE agents SET (labels, executors, once) = (?2, ?3, ?4) "
      "WHERE name = ?1 AND fingerprint = ?5 AND (labels, executors, once) != (?2, ?3, ?4)",
      {presence.agent, to_text(presence.labels), presence.executors, presence.once,
       presence.fingerprint});
  note_machine_joined(sql, presence.agent);
}

void drain_agent(Sql& sql, const std::string& name, bool draining) {
  require_agent(sql.run("UPDATE agents SET draining = ? WHERE name = ?", {draining, name}), name);
}

void reserve_agent(Sql& sql, const std::string& name, const Teams& teams) {
  require_agent(sql.run("UPDATE agents SET teams = ? WHERE name = ?", {text_of(teams), name}),
                name);
}

void delete_disposable_agent(Sql& sql, const std::string& name, const Digest& fingerprint) {
  sql.run("DELETE FROM agents WHERE once AND name = ? AND fingerprint = ?", {name, fingerprint});
}

void delete_agent(Sql& sql, const std::string& name) {
  require_agent(sql.run("DELETE FROM agents WHERE name = ?", {name}), name);
}

}  // namespace drover
