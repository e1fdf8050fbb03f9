#include "actors/master/store/tables/pool_table.hpp"

#include "actors/master/store/pool_requests.hpp"
#include "actors/master/store/tables/capacity.hpp"
#include "actors/master/store/tables/columns.hpp"
#include "actors/master/store/tables/token_table.hpp"
#include "config/rules.hpp"
#include "config/settings/agent_settings.hpp"

namespace drover {
namespace {

/// An agent's name has its pool's, a dash and eight digits.
constexpr std::size_t name_bytes = 55;
constexpr std::uint32_t machine_limit = 1000;
constexpr std::size_t command_bytes = 16 * kibibyte;

const std::string select_pools =
    "SELECT name, labels, executors, least, most, idle_ms, start_timeout_ms, once, start, stop, "
    "is_removed, teams FROM pools ";

auto pool_reader(Sql& sql) {
  return [&sql](Row& row) {
    const PoolRecord pool{row.text(),
                          read_json<std::vector<std::string>>(row),
                          row.number<std::uint32_t>(),
                          row.number<std::uint32_t>(),
                          row.number<std::uint32_t>(),
                          Duration(row.number<Duration::rep>()),
                          Duration(row.number<Duration::rep>()),
                          row.number<bool>(),
                          row.text(),
                          row.text(),
                          row.number<bool>(),
                          read_teams(row)};
    return PoolContents{
        pool,
        sql.all("SELECT name, state, started_at FROM machines WHERE pool = ? ORDER BY started_at",
                {pool.name}, [](Row& machine) {
                  return Machine{machine.text(), from_name<MachineState>(machine.text()).value(),
                                 machine.time()};
                })};
  };
}

void check_pool(const PoolRecord& pool) {
  const auto require = [](bool condition, const std::string& rule) {
    if (!condition) {
      throw Error(Error::Kind::invalid, rule);
    }
  };
  check_name("pool", pool.name);
  require(pool.name.size() <= name_bytes,
          fmt::format("a pool's name may have {} bytes at most", name_bytes));
  check_teams(pool.teams);
  check_offer(pool.labels, pool.executors);
  require(pool.most >= 1 && pool.most <= machine_limit,
          fmt::format("a pool's max must be 1 to {}", machine_limit));
  require(pool.least <= pool.most, "a pool's min can't be above its max");
  require(pool.start_timeout > Duration(), "a pool's start timeout must be longer than zero");
  for (const std::string& command : {pool.start, pool.stop}) {
    require(!command.empty() && command.size() <= command_bytes &&
                command.find('\0') == std::string::npos,
            fmt::format("a pool needs a start and a stop command, each of {} bytes of text at most",
                        command_bytes));
  }
}

}  // namespace

void note_machine_joined(Sql& sql, const std::string& agent) {
  if (sql.run("UPDATE machines SET state = 'joined' WHERE name = ? AND state = 'starting'",
              {agent}) > 0) {
    delete_token(sql, agent);
    sql.announce({"pools", sql.one("SELECT pool FROM machines WHERE name = ?", {agent},
                                   [](Row& row) { return row.text(); })
                               .value()});
  }
}

namespace store {

std::vector<PoolContents> ListPools::operator()(Sql& sql) const {
  return sql.all(select_pools + "ORDER BY name", {}, pool_reader(sql));
}

std::optional<PoolContents> FindPool::operator()(Sql& sql) const {
  return sql.one(select_pools + "WHERE name = ?", {name}, pool_reader(sql));
}

void PutPool::operator()(Sql& sql) const {
  check_pool(pool);
  const auto earlier = keeps_teams ? FindPool{pool.name}(sql) : std::nullopt;
  sql.run("INSERT OR REPLACE INTO pools VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?)",
          {pool.name, to_text(pool.labels), pool.executors, pool.least, pool.most,
           pool.idle.count(), pool.start_timeout.count(), pool.once, pool.start, pool.stop,
           text_of(earlier ? earlier->pool.teams : pool.teams)});
  sql.announce({"pools", pool.name});
  capacity::pools.enforce(sql);
}

void RemovePool::operator()(Sql& sql) const {
  if (sql.run("UPDATE pools SET is_removed = 1 WHERE name = ?", {name}) == 0) {
    throw Error(Error::Kind::not_found,
                fmt::format("there is no pool \"{}\"; `drover pools` lists them", name));
  }
  sql.announce({"pools", name});
}

void ChangePool::operator()(Sql& sql) const {
  const Timestamp now = wall_clock();
  const PoolRecord record = FindPool{pool}(sql).value().pool;
  for (const auto& [machine, token] : tokens) {
    sql.run("INSERT INTO machines VALUES (?, ?, 'starting', ?)", {machine, pool, now});
    TokenRecord once{machine, Role::agent, now, now + record.start_timeout, {}, {machine}};
    once.limit_to(record.teams);
    add_token(sql, once, token);
  }
  for (const std::string& machine : given_up) {
    // An attempt's executor is free before its log has arrived.
    if (sql.run(
            "UPDATE machines SET state = 'stopping' WHERE name = ?1 AND NOT EXISTS (SELECT 1 FROM "
            "builds INDEXED BY running_builds CROSS JOIN attempts ON build = builds.id WHERE "
            "builds.state = 'running' AND attempts.state = 'running' AND agent = ?1)",
            {machine}) > 0) {
      delete_token(sql, machine);
    }
  }
  sql.run(
      "DELETE FROM pools WHERE name = ?1 AND is_removed AND NOT EXISTS (SELECT 1 FROM machines "
      "WHERE pool = ?1)",
      {pool});
}

void ForgetMachine::operator()(Sql& sql) const {
  sql.run("DELETE FROM machines WHERE name = ?", {name});
}

}  // namespace store
}  // namespace drover
