// `drover pools`.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "config/units.hpp"
#include "tools/cli/cells.hpp"
#include "tools/cli/remote.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/operands.hpp"

namespace drover::cli {
namespace {

Table::Row pool_row(const Json& pool) {
  const auto count_of = [&](const char* state) {
    const Json& machines = pool.at("machines");
    return std::to_string(std::count_if(machines.begin(), machines.end(), [&](const Json& machine) {
      return machine.at("state") == state;
    }));
  };
  return {cell(pool.at("name")),
          cell(pool.at("labels")),
          pool.at("removed") == true
              ? "removed"
              : fmt::format("{} to {}", cell(pool.at("min")), cell(pool.at("max"))),
          count_of("starting"),
          count_of("joined"),
          count_of("stopping"),
          cell(pool.at("waiting")),
          cell(pool.at("trouble"))};
}

}  // namespace

int list_pools(const Arguments& arguments) {
  return print_listing(
      arguments, Remote(arguments).get("/pools"),
      {"POOL", "LABELS", "SIZE", "STARTING", "JOINED", "STOPPING", "WAITING", "TROUBLE"}, pool_row);
}

int add_pool(const Arguments& arguments) {
  Json body{{"labels", words_in(arguments, "--labels")},
            {"once", arguments.has("--once")},
            {"teams", teams_in(arguments)},
            {"start", arguments.at("--start")},
            {"stop", arguments.at("--stop")}};
  for (const std::string key : {"min", "max", "executors"}) {
    if (const auto count = arguments.number("--" + key, 0, UINT32_MAX)) {
      body[key] = *count;
    }
  }
  for (const auto& [key, option] :
       {std::pair{"idle", "--idle"}, {"start_timeout", "--start-timeout"}}) {
    std::optional<Duration> time;
    arguments.read(option, time, parse_duration);
    if (time) {
      body[key] = spell_duration(*time);
    }
  }
  Remote(arguments).tell("PUT", path_of("pools", arguments.at("NAME")), http::json_text(body));
  return 0;
}

int remove_pool(const Arguments& arguments) {
  Remote(arguments).tell("DELETE", path_of("pools", arguments.at("NAME")));
  return 0;
}

}  // namespace drover::cli
