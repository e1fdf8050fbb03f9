#include "tools/http/routes/spawn_routes.hpp"

#include <nlohmann/json.hpp>

#include "config/settings/spawn_order.hpp"
#include "tools/http/json.hpp"
#include "tools/http/routes/binding.hpp"

namespace drover::http {
namespace {

Json report_json(const SpawnReport& report) {
  return {{"id", report.id},
          {"name", report.name},
          {"host", report.host},
          {"state", name_of(report.state)},
          {"doing", report.doing},
          {"why", or_null(report.trouble)},
          {"unknown_key", or_null(report.unknown_key)},
          {"copied_bytes", report.copied_bytes},
          {"restarts", report.restarts}};
}

Response start_spawn(const Farm& farm, const Request& request) {
  const SpawnOrder order = parse_order(json_text(parse_json(request.body)));
  const SpawnReport report = farm.spawn(order);
  Response response = json_response(report_json(report), 202);
  response.audit_detail = report.name + " on " + report.host;
  return response;
}

Response list_spawns(const Farm& farm, const Request&) {
  Json list = Json::array();
  for (const SpawnReport& report : farm.spawns()) {
    list.push_back(report_json(report));
  }
  return json_response(list);
}

Response show_key(const Farm& farm, const Request&) {
  return json_response({{"key", farm.ssh_public_key()}});
}

}  // namespace

std::vector<Route> spawn_routes(const Farm& farm) {
  using enum Role;
  using enum Threads;
  const Binding to(farm);
  // clang-format off
  return {
    {"GET",  "/api/v1/spawns",     admin, slow_read, to(list_spawns)},
    {"POST", "/api/v1/spawns",     admin, change,    to(start_spawn)},
    {"POST", "/api/v1/spawns/key", admin, change,    to(show_key)},
  };
  // clang-format on
}

}  // namespace drover::http
