#include "tools/http/routes/build_routes.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "config/jobs/job_file.hpp"
#include "config/wording.hpp"
#include "tools/http/json.hpp"
#include "tools/http/routes/binding.hpp"
#include "tools/http/routes/paging.hpp"

namespace drover::http {
namespace {

constexpr std::size_t page_bytes = 32 * mebibyte;

Error invalid(const std::string& message) { return {Error::Kind::invalid, message}; }

template <class Enum>
std::optional<Enum> choice_in(const Request& request, const std::string& key) {
  const auto text = lookup(request.query, key);
  const auto all = names(Enum{});
  if (text && !from_name<Enum>(*text)) {
    throw invalid(fmt::format("{} must be {} or {}", key,
                              fmt::join(all.begin(), all.end() - 1, ", "), all.back()));
  }
  return text ? from_name<Enum>(*text) : std::nullopt;
}

BuildQuery build_query_in(const Request& request) {
  BuildQuery query{.job = lookup(request.captures, "job"),
                   .state = choice_in<BuildState>(request, "state"),
                   .limit = page_size_in(request),
                   .ref = lookup(request.query, "ref"),
                   .result = choice_in<BuildResult>(request, "result"),
                   .agent = lookup(request.query, "agent"),
                   .order = choice_in<BuildOrder>(request, "order").value_or(BuildOrder::newest)};
  if (query.ref && !query.job) {
    throw invalid("a ref belongs to a job; name that too");
  }
  if (const auto before = lookup(request.query, "before")) {
    query.before = BuildId{parse_number("before", *before)};
  }
  return query;
}

std::string link_to_page(const Request& request, const BuildQuery& query, BuildId before) {
  std::string link = fmt::format("</api/v1{}/builds?limit={}&before={}",
                                 query.job ? "/jobs/" + percent_encode(*query.job) : "",
                                 query.limit, to_number(before));
  for (const std::string key : {"state", "ref", "result", "agent", "order", "stages"}) {
    if (const auto value = lookup(request.query, key)) {
      link += "&" + key + "=" + percent_encode(*value);
    }
  }
  return link + ">; rel=\"next\"";
}

WithStages with_stages_in(const Request& request) {
  return WithStages{!request.query.contains("stages") || switch_in(request, "stages")};
}

Response list_builds(const Farm& farm, const Request& request) {
  const BuildQuery query = build_query_in(request);
  Response response{.headers = {{"Content-Type", "application/json"}}, .body = "["};
  const WithStages with_stages = with_stages_in(request);
  BuildCursor cursor(farm, query);
  for (std::size_t count = 1; const auto build = cursor.next(); ++count) {
    response.body += (count == 1 ? "" : ",") + json_text(json_of(*build, with_stages));
    if (count == query.limit || response.body.size() >= page_bytes) {
      response.headers["Link"] = link_to_page(request, query, build->id);
      break;
    }
  }
  response.body += "]\n";
  return response;
}

Response show_build(const Farm& farm, const Request& request) {
  return json_response(json_of(build_in(farm, request), with_stages_in(request)));
}

Response list_stages(const Farm& farm, const Request& request) {
  return json_response(json_of(build_in(farm, request)).at("stages"));
}

Variables parameters_in(const Json& body) {
  const Json given = body.value("parameters", Json());
  if (!given.is_object() && !given.is_null()) {
    throw invalid(R"("parameters" must be an object, as in {"TARGET": "package"})");
  }
  Variables parameters;
  for (const auto& [name, value] : given.items()) {
    if (value.is_structured() || value.is_null()) {
      throw invalid(fmt::format("the parameter {} must be a string, a number or a boolean",
                                wording::quote(name)));
    }
    parameters[name] = value.is_string() ? value.get<std::string>() : json_text(value);
  }
  return parameters;
}

Response created(const BuildRecord& build) {
  Response response = json_response(json_of(build), 201);
  response.headers["Location"] =
      fmt::format("/api/v1/jobs/{}/builds/{}", percent_encode(build.name.job), build.name.number);
  return response;
}

Response submit_build(const Farm& farm, const Request& request) {
  const Json body = parse_body(request, {"parameters", "labels", "job", "ref"});
  Submission submission{.job = request.captures.at("job"),
                        .parameters = parameters_in(body),
                        .labels = text_field(body, "labels"),
                        .idempotency_key = lookup(request.headers, "Idempotency-Key").value_or(""),
                        .cause = Cause::by(request.caller.name),
                        .ref = text_field(body, "ref").value_or("")};
  if (body.contains("job")) {
    require_role(request.caller, Role::admin, "defining a job");
    submission.definition = definition_for(request, json_text(body.at("job")));
  }
  const BuildRecord build =
      farm.for_caller(request.caller, submission.definition ? Role::admin : Role::user)
          .submit(submission);
  Response response = created(build);
  response.audit_detail =
      fmt::format("build {}{}", build.name.number,
                  submission.definition ? ", with a definition of the job" : "");
  return response;
}

Response retry_build(const Farm& farm, const Request& request) {
  const Json body = parse_body(request, {"stage", "all"});
  const Json all = body.value("all", Json(false));
  const Rerun rerun{.build = build_in(farm, request).name,
                    .stage = text_field(body, "stage"),
                    .is_whole = all == true,
                    .by = request.caller.name,
                    .idempotency_key = lookup(request.headers, "Idempotency-Key").value_or("")};
  if (!all.is_boolean() || (rerun.is_whole && rerun.stage)) {
    throw invalid(R"("all" must be true or false, and can't go with "stage")");
  }
  const BuildRecord build = farm.rerun(rerun);
  Response response = created(build);
  response.audit_detail =
      fmt::format("build {}, which retries build {}", build.name.number, rerun.build.number);
  return response;
}

template <bool is_given>
Response answer_stage(const Farm& farm, const Request& request) {
  const std::string stage = text_field(parse_body(request, {"stage"}), "stage").value_or("");
  const BuildRecord build = build_in(farm, request);
  farm.answer(build, {stage, is_given, request.caller.name});
  return {.status = 204,
          .audit_detail = fmt::format(
              "{} of build {}",
              build.lacks_approval() ? "the commit " + build.revision->commit : "stage " + stage,
              build.name.number)};
}

Response cancel_build(const Farm& farm, const Request& request) {
  const BuildName build = build_in(farm, request).name;
  farm.cancel(build, request.caller.name);
  return {.status = 204, .audit_detail = fmt::format("build {}", build.number)};
}

template <bool is_pinned>
Response pin_build(const Farm& farm, const Request& request) {
  const BuildName build = build_in(farm, request).name;
  farm.pin(build, is_pinned);
  return {.status = 204, .audit_detail = fmt::format("build {}", build.number)};
}

Response list_changes(const Farm& farm, const Request& request) {
  return json_response(json_of(farm.changes_since_success(build_in(farm, request))));
}

Response flush_log(const Farm& farm, const Request& request) {
  const BuildRecord build = build_in(farm, request);
  farm.flush_log(build);
  return json_response(json_of(build), 202);
}

}  // namespace

BuildRecord build_in(const Farm& farm, const Request& request) {
  const std::string& number = request.captures.at("number");
  return farm.build(
      request.captures.at("job"),
      number == "latest" ? std::nullopt : std::optional(parse_number("a build's number", number)));
}

Job definition_for(const Request& request, const std::string& text) {
  Job job = parse_definition(text);
  if (job.name != request.captures.at("job")) {
    throw invalid(fmt::format("the definition is of the job \"{}\", but the URL names \"{}\"",
                              job.name, request.captures.at("job")));
  }
  return job;
}

bool switch_in(const Request& request, const std::string& name) {
  const std::string value = lookup(request.query, name).value_or("0");
  if (value != "0" && value != "1") {
    throw invalid(name + " must be 0 or 1");
  }
  return value == "1";
}

std::vector<Route> build_routes(const Farm& farm) {
  using enum Role;
  using enum Threads;
  const Binding to(farm);
  // clang-format off
  return {
    {"GET",  "/api/v1/builds",                            viewer, read,      to(list_builds)},
    {"GET",  "/api/v1/jobs/{job}/builds",                 viewer, read,      to(list_builds)},
    {"POST", "/api/v1/jobs/{job}/builds",                 user,   change,    to(submit_build), definition_limit},
    {"GET",  "/api/v1/jobs/{job}/builds/{number}",        viewer, read,      to(show_build)},
    {"GET",  "/api/v1/jobs/{job}/builds/{number}/stages", viewer, read,      to(list_stages)},
    {"GET",  "/api/v1/jobs/{job}/builds/{number}/changes", viewer, read,     to(list_changes)},
    {"POST", "/api/v1/jobs/{job}/builds/{number}/pin",    user,   change,    to(pin_build<true>)},
    {"POST", "/api/v1/jobs/{job}/builds/{number}/unpin",  user,   change,    to(pin_build<false>)},
    {"POST", "/api/v1/jobs/{job}/builds/{number}/cancel", user,   change,    to(cancel_build)},
    {"POST", "/api/v1/jobs/{job}/builds/{number}/retry",  user,   change,    to(retry_build)},
    {"POST", "/api/v1/jobs/{job}/builds/{number}/approve", user,  change,    to(answer_stage<true>)},
    {"POST", "/api/v1/jobs/{job}/builds/{number}/reject", user,   change,    to(answer_stage<false>)},
    {"POST", "/api/v1/jobs/{job}/builds/{number}/flush",  admin,  change,    to(flush_log)},
  };
  // clang-format on
}

}  // namespace drover::http
