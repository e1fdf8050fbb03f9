#include "tools/http/spawn_routes.hpp"

#include <nlohmann/json.hpp>

#include "actors/master/spawn/order.hpp"
#include "tools/http/json.hpp"

namespace drover::http {
namespace {

Json report_json(const SpawnReport& report) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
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

Response start_spawn(Fleet& fleet, const Request& request) {
  const SpawnOrder order = parse_order(json_text(parse_json(request.body)));
  const SpawnReport report = fleet.spawn(order);
  Response response = json_response(report_json(report), 202);
  response.audit_detail = report.name + " on " + report.host;
  return response;
}

Response list_spawns(Fleet& fleet, const Request&) {
  Json list = Json::array();
  for (const SpawnReport& report : fleet.reports()) {
    list.push_back(report_json(report));
  }
  return json_response(list);
}

Response show_key(Fleet& fleet, const Request&) {
  return json_response({{"key", fleet.public_key()}});
}

}  // namespace

std::vector<Route> spawn_routes(Fleet& fleet) {
  using enum Role;
  using enum Lane;
  const auto to = [&fleet](Response (*handler)(Fleet&, const Request&)) {
    return std::bind_front(handler, std::ref(fleet));
  };
  // clang-format off
  return {
    {"GET",  "/api/v1/spawns",     admin, slow_read, to(list_spawns)},
    {"POST", "/api/v1/spawns",     admin, change,    to(start_spawn)},
    {"POST", "/api/v1/spawns/key", admin, change,    to(show_key)},
  };
  // clang-format on
}

}  // namespace drover::http
