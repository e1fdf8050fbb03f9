#include "tools/http/secret_routes.hpp"

#include <nlohmann/json.hpp>

#include "config/limits.hpp"
#include "tools/http/json.hpp"

namespace drover::http {

std::vector<Route> secret_routes(const Secrets& secrets) {
  const auto list = [secrets](const Request&) {
    Json all = Json::array();
    for (const SecretRecord& secret : secrets.list()) {
      all.push_back({{"name", secret.name}, {"set_at", time_of(secret.set_at)}});
    }
    return json_response(all);
  };
  const auto set = [secrets](const Request& request) {
    secrets.set(request.captures.at("secret"), request.body);
    return Response{204};
  };
  const auto remove = [secrets](const Request& request) {
    secrets.remove(request.captures.at("secret"));
    return Response{204};
  };
  return {
      {"GET", "/api/v1/secrets", Role::admin, Lane::read, list},
      {"PUT", "/api/v1/secrets/{secret}", Role::admin, Lane::change, set, limits::secret_bytes},
      {"DELETE", "/api/v1/secrets/{secret}", Role::admin, Lane::change, remove},
  };
}

}  // namespace drover::http
