#include "tools/http/routes/supply_routes.hpp"

#include <nlohmann/json.hpp>

#include "actors/admin/examination.hpp"
#include "actors/master/secrets.hpp"
#include "actors/master/supplies.hpp"
#include "config/limits.hpp"
#include "tools/http/json.hpp"
#include "tools/http/routes/binding.hpp"
#include "tools/http/routes/blob_routes.hpp"

namespace drover::http {
namespace {

using Users = std::map<std::string, std::vector<std::string>>;

/// For each tool, mirror or secret, the jobs that name it.
Users users_of(const Farm& farm,
               const std::function<std::vector<std::string>(const Job&)>& names_in) {
  Users users;
  for (const JobRecord& record : farm.jobs()) {
    for (const std::string& name : names_in(record.job)) {
      users[name].push_back(record.job.name);
    }
  }
  return users;
}

Json tool_json(const ToolRecord& tool) {
  return {{"name", tool.current.name},
          {"version", tool.version},
          {"sha256", tool.current.listing.hex()},
          {"files", tool.files},
          {"bytes", tool.bytes},
          {"added_at", time_of(tool.added_at)}};
}

Response list_tools(const Farm& farm, const Request&) {
  Users users = users_of(farm, [](const Job& job) { return job.all(&Work::tools); });
  Json all = Json::array();
  for (const ToolRecord& tool : farm.supplies().tools()) {
    all.emplace_back(tool_json(tool))["jobs"] = users[tool.current.name];
  }
  return json_response(all);
}

Response put_tool(const Farm& farm, const Request& request) {
  const Digest listing = digest_in(required_text(parse_body(request, {"listing"}), "listing"));
  Response response =
      json_response(tool_json(farm.supplies().put_tool(request.captures.at("tool"), listing)));
  response.audit_detail = listing.hex();
  return response;
}

Response remove_tool(const Farm& farm, const Request& request) {
  farm.supplies().remove_tool(request.captures.at("tool"));
  return {204};
}

Response list_mirrors(const Farm& farm, const Request&) {
  Users users = users_of(farm, [](const Job& job) { return job.all(&Work::mirrors); });
  Json all = Json::array();
  for (const MirrorRecord& mirror : farm.supplies().mirrors()) {
    const ExaminedActor actor(farm.supplies().mirror_status(mirror.name));
    all.push_back({{"name", mirror.name},
                   {"url", mirror.url},
                   {"credentials", or_null(mirror.credentials)},
                   {"teams", json_of(mirror.teams)},
                   {"added_at", time_of(mirror.added_at)},
                   {"files", static_cast<std::uint64_t>(actor.number("files"))},
                   {"bytes", static_cast<std::uint64_t>(actor.number("bytes"))},
                   {"trouble", or_null(actor.text("trouble"))},
                   {"jobs", users[mirror.name]}});
  }
  return json_response(all);
}

Response put_mirror(const Farm& farm, const Request& request) {
  const Json body = parse_body(request, {"url", "credentials", "teams"});
  const std::string url = required_text(body, "url");
  MirrorRecord mirror{request.captures.at("mirror"), url,
                      text_field(body, "credentials").value_or("")};
  const auto teams = teams_field(body);
  mirror.teams = teams.value_or(mirror.teams);
  farm.supplies().put_mirror(mirror, !teams);
  return {.status = 204, .audit_detail = url};
}

Response remove_mirror(const Farm& farm, const Request& request) {
  farm.supplies().remove_mirror(request.captures.at("mirror"));
  return {204};
}

Response list_secrets(const Farm& farm, const Request&) {
  Users jobs = users_of(farm, &Job::all_secrets);
  Users mirrors;
  for (const MirrorRecord& mirror : farm.supplies().mirrors()) {
    mirrors[mirror.credentials].push_back(mirror.name);
  }
  Json all = Json::array();
  for (const SecretRecord& secret : farm.secrets().list()) {
    all.push_back({{"name", secret.name},
                   {"team", or_null(secret.team)},
                   {"set_at", time_of(secret.set_at)},
                   {"jobs", jobs[secret.id()]},
                   {"mirrors", mirrors[secret.id()]}});
  }
  return json_response(all);
}

Response set_secret(const Farm& farm, const Request& request) {
  const std::string team = lookup(request.query, "team").value_or("");
  farm.secrets().set(team, request.captures.at("secret"), request.body);
  return {.status = 204, .audit_detail = team.empty() ? "" : "of team " + team};
}

Response remove_secret(const Farm& farm, const Request& request) {
  const std::string team = lookup(request.query, "team").value_or("");
  farm.secrets().remove(team, request.captures.at("secret"));
  return {.status = 204, .audit_detail = team.empty() ? "" : "of team " + team};
}

}  // namespace

std::vector<Route> supply_routes(const Farm& farm) {
  using enum Role;
  using enum Threads;
  const Binding to(farm);
  // clang-format off
  return {
    {"GET",    "/api/v1/tools",            viewer, slow_read, to(list_tools)},
    {"PUT",    "/api/v1/tools/{tool}",     admin,  change,    to(put_tool)},
    {"DELETE", "/api/v1/tools/{tool}",     admin,  change,    to(remove_tool)},
    {"GET",    "/api/v1/mirrors",          viewer, slow_read, to(list_mirrors)},
    {"PUT",    "/api/v1/mirrors/{mirror}", admin,  change,    to(put_mirror)},
    {"DELETE", "/api/v1/mirrors/{mirror}", admin,  change,    to(remove_mirror)},
  };
  // clang-format on
}

std::vector<Route> secret_routes(const Farm& farm) {
  using enum Role;
  using enum Threads;
  const Binding to(farm);
  // clang-format off
  return for_teams({
    {"GET",    "/api/v1/secrets",          admin, slow_read, to(list_secrets)},
    {"PUT",    "/api/v1/secrets/{secret}", admin, change,    to(set_secret), limits::secret_bytes},
    {"DELETE", "/api/v1/secrets/{secret}", admin, change,    to(remove_secret)},
  });
  // clang-format on
}

}  // namespace drover::http
