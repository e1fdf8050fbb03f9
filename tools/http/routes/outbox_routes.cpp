#include "tools/http/routes/outbox_routes.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "actors/platform/hash.hpp"
#include "tools/http/json.hpp"
#include "tools/http/routes/binding.hpp"

namespace drover::http {
namespace {

std::string id_of(const DestinationView& view) {
  return Digest{sha256(view.destination)}.hex().substr(0, 8);
}

Response list_destinations(const Farm& farm, const Request&) {
  Json list = Json::array();
  for (const DestinationView& view : farm.outbox()) {
    list.push_back({{"id", id_of(view)},
                    {"destination", view.destination},
                    {"waiting", view.waiting},
                    {"oldest_at", time_of(view.oldest)},
                    {"trouble", or_null(view.trouble)}});
  }
  return json_response(list);
}

Response drop_entries(const Farm& farm, const Request& request) {
  for (const DestinationView& view : farm.outbox()) {
    if (id_of(view) == request.captures.at("id")) {
      farm.drop_entries(view.destination);
      return {.status = 204, .audit_detail = fmt::format("{} {}", view.waiting, view.destination)};
    }
  }
  throw Error(Error::Kind::not_found,
              "nothing waits for a destination with that id; `drover outbox` lists them");
}

}  // namespace

std::vector<Route> outbox_routes(const Farm& farm) {
  const Binding to(farm);
  return {{"GET", "/api/v1/outbox", Role::viewer, Threads::read, to(list_destinations)},
          {"DELETE", "/api/v1/outbox/{id}", Role::admin, Threads::change, to(drop_entries)}};
}

}  // namespace drover::http
