#include "tools/jenkins/pipeline_routes.hpp"

#include <fmt/core.h>

#include "config/wording.hpp"
#include "tools/http/routes/binding.hpp"
#include "tools/jenkins/form.hpp"
#include "tools/jenkins/history.hpp"
#include "tools/jenkins/pipeline.hpp"

namespace drover::jenkins {
namespace {

using http::lookup;
using http::Request;
using http::Response;

constexpr std::size_t listed_runs = 10;

Error has_no_stages(const std::string& what) {
  return {Error::Kind::not_found, what + " has no stages; ask for its api/json"};
}

std::string job_in(const Farm& farm, const Request& request) {
  const Job job = farm.job(request.captures.at("job")).job;
  if (job.stages.empty()) {
    throw has_no_stages("job " + wording::quote(job.name));
  }
  return job.name;
}

BuildRecord run_in(const Farm& farm, const Request& request) {
  BuildRecord build = build_named(farm, request.captures.at("job"), request.captures.at("number"));
  if (!build.has_stages) {
    throw has_no_stages(build.name.text());
  }
  return build;
}

Response describe_job(const Farm& farm, const Request& request) {
  const std::string job = job_in(farm, request);
  return exported(pipeline_job(job, History(farm, job).size(), request.prefix), request);
}

Response list_runs(const Farm& farm, const Request& request) {
  History history(farm, job_in(farm, request));
  List runs;
  for (std::size_t index = 0; index < listed_runs && history.at(index) != nullptr; ++index) {
    const BuildRecord& outline = *history.at(index);
    if (outline.has_stages) {
      runs.emplace_back([&] { return pipeline_run(whole(farm, outline), request.prefix); });
    }
    if (lookup(request.query, "since") == fmt::format("#{}", outline.name.number)) {
      break;
    }
  }
  return exported(runs, request);
}

Response describe_run(const Farm& farm, const Request& request) {
  return exported(pipeline_run(run_in(farm, request), request.prefix), request);
}

Response list_inputs(const Farm& farm, const Request& request) {
  return exported(pending_inputs(run_in(farm, request), request.prefix), request);
}

Response answer(const Farm& farm, const Request& request, const std::string& stage, bool is_given) {
  const BuildRecord build = run_in(farm, request);
  const auto answered = result_of([&] {
    farm.answer(build, {stage, is_given, request.caller.name});
  });
  if (!answered) {
    // In Jenkins, an input exists only while it waits.
    const Error& error = answered.error();
    throw Error(error.kind() == Error::Kind::conflict ? Error::Kind::not_found : error.kind(),
                error.what());
  }
  return {.audit_detail = fmt::format("stage {} of build {}", stage, build.name.number)};
}

template <bool is_given>
Response answer_input(const Farm& farm, const Request& request) {
  return answer(farm, request, request.captures.at("stage"), is_given);
}

Response submit_input(const Farm& farm, const Request& request) {
  const auto stage = lookup(fields_of(request), "inputId");
  if (!stage) {
    throw Error(Error::Kind::invalid, "name the stage, as in inputSubmit?inputId=deploy");
  }
  return answer(farm, request, *stage, true);
}

}  // namespace

std::vector<http::Route> pipeline_routes(const Farm& farm) {
  using enum Role;
  using enum http::Threads;
  const http::Binding to(farm);
  // clang-format off
  std::vector<http::Route> table{
    {"GET",  "/job/{job}/wfapi",                               viewer, slow_read, to(describe_job)},
    {"GET",  "/job/{job}/wfapi/describe",                      viewer, slow_read, to(describe_job)},
    {"GET",  "/job/{job}/wfapi/runs",                          viewer, slow_read, to(list_runs)},
    {"GET",  "/job/{job}/{number}/wfapi",                      viewer, slow_read, to(describe_run)},
    {"GET",  "/job/{job}/{number}/wfapi/describe",             viewer, slow_read, to(describe_run)},
    {"GET",  "/job/{job}/{number}/wfapi/pendingInputActions",  viewer, slow_read, to(list_inputs)},
    {"POST", "/job/{job}/{number}/wfapi/inputSubmit",          user,   change,    to(submit_input)},
    {"POST", "/job/{job}/{number}/input/{stage}/proceed",      user,   change,    to(answer_input<true>)},
    {"POST", "/job/{job}/{number}/input/{stage}/proceedEmpty", user,   change,    to(answer_input<true>)},
    {"POST", "/job/{job}/{number}/input/{stage}/abort",        user,   change,    to(answer_input<false>)},
  };
  // clang-format on
  for (http::Route route : std::vector(table)) {
    if (route.method == "GET") {  // gojenkins ends every path that gives JSON so.
      route.pattern += "/api/json";
      table.push_back(std::move(route));
    }
  }
  return table;
}

}  // namespace drover::jenkins
