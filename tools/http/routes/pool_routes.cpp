#include "tools/http/routes/pool_routes.hpp"

#include <nlohmann/json.hpp>

#include "actors/admin/examination.hpp"
#include "actors/master/pools/pools.hpp"
#include "config/units.hpp"
#include "tools/http/json.hpp"
#include "tools/http/routes/binding.hpp"

namespace drover::http {
namespace {

Response list_pools(const Farm& farm, const Request& request) {
  Json list = Json::array();
  for (const auto& [pool, machines] : farm.pools().list()) {
    const ExaminedActor actor(farm.pools().status_of(pool.name));
    Json& json =
        list.emplace_back(Json{{"name", pool.name},
                               {"labels", pool.labels},
                               {"executors", pool.executors},
                               {"min", pool.least},
                               {"max", pool.most},
                               {"idle", spell_duration(pool.idle)},
                               {"start_timeout", spell_duration(pool.start_timeout)},
                               {"once", pool.once},
                               {"teams", json_of(pool.teams)},
                               {"removed", pool.is_removed},
                               {"waiting", static_cast<std::uint64_t>(actor.number("waiting"))},
                               {"trouble", or_null(actor.text("trouble"))},
                               {"machines", Json::array()}});
    for (const auto& [name, state, started_at] : machines) {
      json["machines"].push_back(
          {{"name", name}, {"state", name_of(state)}, {"started_at", time_of(started_at)}});
    }
    if (request.caller.teams_as(Role::admin) == Teams()) {  // They may hold keys.
      json.update({{"start", pool.start}, {"stop", pool.stop}});
    }
  }
  return json_response(list);
}

template <class T>
void read_field(const Json& body, const std::string& key, T& target, const std::string& kind) {
  const Json value = body.value(key, Json(target));
  const auto read = result_of([&] { return value.get<T>(); });
  if (!read || Json(read.value()) != value) {
    throw Error(Error::Kind::invalid, "\"" + key + "\" must be " + kind);
  }
  target = read.value();
}

Response put_pool(const Farm& farm, const Request& request) {
  const Json body = parse_body(request, {"labels", "executors", "min", "max", "idle",
                                         "start_timeout", "once", "start", "stop", "teams"});
  PoolRecord pool{.name = request.captures.at("pool"),
                  .start = required_text(body, "start"),
                  .stop = required_text(body, "stop")};
  read_field(body, "labels", pool.labels, "a list of texts");
  read_field(body, "once", pool.once, "true or false");
  for (const auto& [key, count] :
       {std::pair{"executors", &pool.executors}, {"min", &pool.least}, {"max", &pool.most}}) {
    read_field(body, key, *count, "a small whole number");
  }
  for (const auto& [key, time] :
       {std::pair{"idle", &pool.idle}, {"start_timeout", &pool.start_timeout}}) {
    *time = parse_duration(text_field(body, key).value_or(spell_duration(*time)));
  }
  const auto teams = teams_field(body);
  pool.teams = teams.value_or(pool.teams);
  farm.pools().put(pool, !teams);
  return {204};
}

Response remove_pool(const Farm& farm, const Request& request) {
  farm.pools().remove(request.captures.at("pool"));
  return {204};
}

}  // namespace

std::vector<Route> pool_routes(const Farm& farm) {
  const Binding to(farm);
  return {{"GET", "/api/v1/pools", Role::viewer, Threads::read, to(list_pools)},
          {"PUT", "/api/v1/pools/{pool}", Role::admin, Threads::change, to(put_pool)},
          {"DELETE", "/api/v1/pools/{pool}", Role::admin, Threads::change, to(remove_pool)}};
}

}  // namespace drover::http
