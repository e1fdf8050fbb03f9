#include "tools/http/routes/master_routes.hpp"

#include <nlohmann/json.hpp>

#include "tools/http/json.hpp"
#include "tools/http/routes/binding.hpp"

namespace drover::http {
namespace {

Response list_masters(const Farm& farm, const Request&) {
  const LeaseView lease = farm.lease();
  Json list = Json::array();
  for (const MasterRecord& master : lease.masters) {
    list.push_back(
        {{"name", master.name},
         {"state", list.empty()        ? "active"
                   : master.is_alive() ? "standby"
                                       : "gone"},
         {"url", master.url},
         {"cluster", master.cluster},
         {"version", master.version},
         {"epoch", list.empty() ? Json(static_cast<std::uint64_t>(lease.epoch)) : Json()},
         {"trouble", or_null(list.empty() ? lease.doubt : "")}});
  }
  return json_response(list);
}

Response hand_over(const Farm& farm, const Request& request) {
  farm.hand_over();
  return list_masters(farm, request);
}

}  // namespace

std::vector<Route> master_routes(const Farm& farm) {
  const Binding to(farm);
  return {{"GET", "/api/v1/masters", Role::viewer, Threads::read, to(list_masters)},
          {"POST", "/api/v1/handover", Role::admin, Threads::change, to(hand_over)}};
}

}  // namespace drover::http
