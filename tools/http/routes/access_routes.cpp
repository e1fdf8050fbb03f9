#include "tools/http/routes/access_routes.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "config/units.hpp"
#include "tools/http/json.hpp"
#include "tools/http/routes/binding.hpp"
#include "tools/http/routes/listing.hpp"
#include "tools/http/routes/paging.hpp"

namespace drover::http {
namespace {

/// An empty list is refused: it would read as "none", and mean "any".
std::vector<std::string> limit_in(const Json& body, const std::string& key) {
  const Json list = body.value(key, Json());
  if (list.is_null()) {
    return {};
  }
  if (!list.is_array() || list.empty() ||
      !std::all_of(list.begin(), list.end(), std::mem_fn(&Json::is_string))) {
    throw Error(Error::Kind::invalid,
                fmt::format("\"{}\" must be a list of one or more strings", key));
  }
  return list.get<std::vector<std::string>>();
}

TokenRecord wanted_token(const Request& request) {
  const Json body =
      parse_body(request, {"role", "name", "expires", "jobs", "names", "labels", "teams"});
  const auto role = from_name<Role>(text_field(body, "role").value_or(""));
  if (!role) {
    throw Error(Error::Kind::invalid, "a token's role must be admin, user, viewer or agent");
  }
  TokenRecord record{.name = text_field(body, "name").value_or(""),
                     .role = *role,
                     .created_at = wall_clock(),
                     .jobs = limit_in(body, "jobs"),
                     .names = limit_in(body, "names"),
                     .labels = limit_in(body, "labels")};
  if (!limit_in(body, "teams").empty()) {
    record.limit_to(teams_field(body).value());
  }
  if (const auto life = text_field(body, "expires")) {
    record.expires_at = record.created_at + parse_duration(*life);
  }
  return record;
}

Response list_tokens(const Farm& farm, const Request&) { return listing(farm.tokens()); }

Response create_token(const Farm& farm, const Request& request) {
  const auto [record, token] = farm.create_token(wanted_token(request));
  Json json = json_of(record);
  json["token"] = token;
  Response response = json_response(json, 201);
  response.audit_detail = fmt::format("{}, with the role {}", record.name, name_of(record.role));
  return response;
}

Response revoke_token(const Farm& farm, const Request& request) {
  farm.revoke_token(request.captures.at("token"));
  return {204};
}

Response read_audit(const Farm& farm, const Request& request) {
  const std::size_t limit = page_size_in(request);
  const auto before = lookup(request.query, "before");
  const std::vector<AuditEntry> entries =
      farm.audit(before ? std::optional(parse_number("before", *before)) : std::nullopt, limit);
  Response response = listing(entries);
  if (entries.size() == limit) {
    response.headers["Link"] =
        fmt::format("</api/v1/audit?limit={}&before={}>; rel=\"next\"", limit, entries.back().id);
  }
  return response;
}

}  // namespace

std::vector<Route> access_routes(const Farm& farm) {
  using enum Role;
  using enum Threads;
  const Binding to(farm);
  // clang-format off
  return for_teams({
    {"GET",    "/api/v1/tokens",         admin, read,      to(list_tokens)},
    {"POST",   "/api/v1/tokens",         admin, change,    to(create_token)},
    {"DELETE", "/api/v1/tokens/{token}", admin, change,    to(revoke_token)},
    {"GET",    "/api/v1/audit",          admin, slow_read, to(read_audit)},
  });
  // clang-format on
}

}  // namespace drover::http
