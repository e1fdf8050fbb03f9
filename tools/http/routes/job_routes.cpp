#include "tools/http/routes/job_routes.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "actors/master/watches.hpp"
#include "actors/platform/hash.hpp"
#include "config/jobs/job_export.hpp"
#include "config/jobs/job_file.hpp"
#include "config/wording.hpp"
#include "tools/http/json.hpp"
#include "tools/http/routes/binding.hpp"
#include "tools/http/routes/build_routes.hpp"

namespace drover::http {
namespace {

constexpr std::size_t refs_in_a_list = 4;
constexpr std::size_t refs_of_a_job = 100;

Json histories_of(const Farm& farm, const std::string& job, std::size_t limit) {
  Json histories = Json::array();
  for (const auto& [ref, last_result, builds] : farm.histories(job, limit)) {
    Json marks = Json::array();
    for (const auto& [number, state, outcome, time] : builds) {
      marks.push_back({{"number", number},
                       {"state", name_of(state)},
                       {"result", outcome ? Json(name_of(outcome->result)) : Json()},
                       {"at", time_of(time)}});
    }
    histories.push_back({{"ref", or_null(ref)},
                         {"name", or_null(short_name_of(ref))},
                         {"result", last_result ? Json(name_of(*last_result)) : Json()},
                         {"builds", marks}});
  }
  return histories;
}

Response list_jobs(const Farm& farm, const Request&) {
  Json list = Json::array();
  for (const JobRecord& record : farm.jobs()) {
    list.emplace_back(json_of(record))["recent"] =
        histories_of(farm, record.job.name, refs_in_a_list);
  }
  return json_response(list);
}

Response show_job(const Farm& farm, const Request& request) {
  const JobRecord record = farm.job(request.captures.at("job"));
  const Job& job = record.job;
  const std::string definition = write_definition(job);
  Json json = json_of(record);
  json["definition"] = parse_json(definition);
  json["definition_sha256"] = Digest{sha256(definition)}.hex();
  json["repository"] =
      job.source ? json_of(*job.source, farm.watches().watch_of(job.name)) : Json();
  json["recent"] = histories_of(farm, job.name, refs_of_a_job);
  return json_response(json);
}

Response put_job(const Farm& farm, const Request& request) {
  farm.put_job(definition_for(request, request.body), request.caller.name);
  return {204};
}

template <bool enabled>
Response enable_job(const Farm& farm, const Request& request) {
  farm.enable_job(request.captures.at("job"), enabled);
  return {204};
}

Response remove_job(const Farm& farm, const Request& request) {
  farm.remove_job(request.captures.at("job"));
  return {204};
}

Response cancel_builds(const Farm& farm, const Request& request) {
  const std::size_t count = farm.cancel_all(request.captures.at("job"), request.caller.name);
  Response response = json_response({{"cancelled", count}});
  response.audit_detail = wording::count_of(count, "build");
  return response;
}

Response list_versions(const Farm& farm, const Request& request) {
  const auto versions = farm.versions(request.captures.at("job"));
  Json list = Json::array();
  std::optional<Job> earlier;
  for (auto version = versions.rbegin(); version != versions.rend(); ++version) {
    Job job = parse_definition(farm.definition(version->definition));
    list.insert(list.begin(),
                Json{{"version", version->number},
                     {"by", or_null(version->by)},
                     {"at", time_of(version->at)},
                     {"changes", earlier ? Json(changes_between(*earlier, job)) : Json()}});
    earlier = std::move(job);
  }
  return json_response(list);
}

Response show_version(const Farm& farm, const Request& request) {
  const std::string& job = request.captures.at("job");
  const std::uint64_t number = parse_number("a version", request.captures.at("version"));
  for (const JobVersion& version : farm.versions(job)) {
    if (version.number == number) {
      return json_response({{"definition", parse_json(farm.definition(version.definition))}});
    }
  }
  throw Error(
      Error::Kind::not_found,
      fmt::format(
          "job \"{0}\" has no version {1}; `drover jobs history {0}` lists those that are kept",
          job, number));
}

}  // namespace

std::vector<Route> job_routes(const Farm& farm) {
  using enum Role;
  using enum Threads;
  const Binding to(farm);
  // clang-format off
  return {
    {"GET",    "/api/v1/jobs",                          viewer, read,      to(list_jobs)},
    {"GET",    "/api/v1/jobs/{job}",                    viewer, read,      to(show_job)},
    {"PUT",    "/api/v1/jobs/{job}",                    admin,  change,    to(put_job), definition_limit},
    {"DELETE", "/api/v1/jobs/{job}",                    admin,  change,    to(remove_job)},
    {"POST",   "/api/v1/jobs/{job}/enable",             admin,  change,    to(enable_job<true>)},
    {"POST",   "/api/v1/jobs/{job}/disable",            admin,  change,    to(enable_job<false>)},
    {"POST",   "/api/v1/jobs/{job}/cancel",             user,   change,    to(cancel_builds)},
    {"GET",    "/api/v1/jobs/{job}/versions",           viewer, slow_read, to(list_versions)},
    {"GET",    "/api/v1/jobs/{job}/versions/{version}", viewer, read,      to(show_version)},
  };
  // clang-format on
}

}  // namespace drover::http
