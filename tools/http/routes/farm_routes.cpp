#include "tools/http/routes/farm_routes.hpp"

#include <nlohmann/json.hpp>

#include "tools/http/json.hpp"
#include "tools/http/routes/binding.hpp"
#include "tools/http/routes/listing.hpp"

namespace drover::http {
namespace {

// Agents

Response list_agents(const Farm& farm, const Request&) { return listing(farm.agents()); }

Response enrol_agent(const Farm& farm, const Request& request) {
  const Json body = parse_body(request, {"request"});
  const Enrolment given = farm.enrol(request.captures.at("agent"), required_text(body, "request"),
                                     request.caller.labels);
  return json_response({{"certificate", given.certificate},
                        {"authority", given.authority},
                        {"cluster", given.cluster}},
                       201);
}

template <bool draining>
Response drain_agent(const Farm& farm, const Request& request) {
  farm.drain_agent(request.captures.at("agent"), draining);
  return {204};
}

Response reserve_agent(const Farm& farm, const Request& request) {
  const Teams teams = teams_field(parse_body(request, {"teams"})).value_or(Teams());
  farm.reserve_agent(request.captures.at("agent"), teams);
  return {.status = 204, .audit_detail = "for " + (teams.is_whole_farm() ? "all" : teams.text())};
}

Response remove_agent(const Farm& farm, const Request& request) {
  farm.remove_agent(request.captures.at("agent"));
  return {204};
}

Response show_cache(const Farm& farm, const Request& request) {
  return json_response(json_of(farm.cache(request.captures.at("agent"))).at("state"));
}

Response warm_cache(const Farm& farm, const Request& request) {
  farm.warm_cache(request.captures.at("agent"), required_text(parse_body(request, {"job"}), "job"));
  return {204};
}

Response evict_cache(const Farm& farm, const Request& request) {
  farm.evict_cache(request.captures.at("agent"), request.caller.name);
  return {204};
}

Response wipe_workspaces(const Farm& farm, const Request& request) {
  const std::string job = required_text(parse_body(request, {"job"}), "job");
  farm.wipe_workspaces(request.captures.at("agent"), job);
  return {.status = 204, .audit_detail = "those of " + job};
}

// The farm as a whole

Response health(const Farm& farm, const Request&) {
  if (!result_of([&] { farm.check_health(); })) {  // Anyone may ask, so the reason stays out.
    throw Error(Error::Kind::unavailable,
                "the master can't serve just now; `drover doctor` says why");
  }
  return {200, {{"Content-Type", "text/plain"}}, "ok\n"};
}

Response show_status(const Farm& farm, const Request&) {
  return json_response(json_of(farm.status()));
}

Response list_actors(const Farm& farm, const Request& request) {
  return listing(farm.actors(lookup(request.query, "node")));
}

template <bool paused>
Response pause_queue(const Farm& farm, const Request&) {
  farm.pause_queue(paused);
  return {204};
}

}  // namespace

std::vector<Route> farm_routes(const Farm& farm) {
  using enum Role;
  using enum Threads;
  const Binding to(farm);
  // clang-format off
  return {
    {"GET",    "/healthz",                           anyone, read,      to(health)},
    {"GET",    "/api/v1/status",                     viewer, read,      to(show_status)},
    {"GET",    "/api/v1/actors",                     viewer, slow_read, to(list_actors)},
    {"POST",   "/api/v1/queue/pause",                admin,  change,    to(pause_queue<true>)},
    {"POST",   "/api/v1/queue/resume",               admin,  change,    to(pause_queue<false>)},

    {"GET",    "/api/v1/agents",                     viewer, read,      to(list_agents)},
    {"POST",   "/api/v1/agents/{agent}/enrol",       agent,  change,    to(enrol_agent)},
    {"POST",   "/api/v1/agents/{agent}/drain",       admin,  change,    to(drain_agent<true>)},
    {"POST",   "/api/v1/agents/{agent}/resume",      admin,  change,    to(drain_agent<false>)},
    {"PUT",    "/api/v1/agents/{agent}/teams",       admin,  change,    to(reserve_agent)},
    {"DELETE", "/api/v1/agents/{agent}",             admin,  change,    to(remove_agent)},
    {"POST",   "/api/v1/agents/{agent}/wipe",        admin,  change,    to(wipe_workspaces)},
    {"GET",    "/api/v1/agents/{agent}/cache",       viewer, slow_read, to(show_cache)},
    {"POST",   "/api/v1/agents/{agent}/cache/warm",  admin,  change,    to(warm_cache)},
    {"POST",   "/api/v1/agents/{agent}/cache/evict", admin,  change,    to(evict_cache)},
  };
  // clang-format on
}

std::vector<Route> cluster_routes(const std::string& address, const Digest& authority) {
  const auto show = [address, authority](const Request&) {
    return json_response({{"cluster", address}, {"authority", authority.hex()}});
  };
  // An enrolled agent has no token, and the port shows anyone its authority anyway.
  return {{"GET", "/api/v1/cluster", Role::agent, Threads::read, show},
          {"GET", "/api/v1/signpost", anyone, Threads::read, show}};
}

}  // namespace drover::http
