#include "tools/jenkins/routes.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/limits.hpp"
#include "tools/http/routes/artifact_routes.hpp"
#include "tools/http/routes/binding.hpp"
#include "tools/jenkins/console.hpp"
#include "tools/jenkins/form.hpp"
#include "tools/jenkins/model.hpp"
#include "tools/jenkins/pipeline_routes.hpp"
#include "tools/jenkins/test_report.hpp"

namespace drover::jenkins {
namespace {

using http::lookup;
using http::parse_number;
using http::Request;
using http::Response;

/// Escapes make a parameter up to three times as long.
constexpr std::uint64_t form_limit = 4 * limits::exec_list_bytes;

Response redirect(const std::string& url, std::string audit_detail = {}) {
  return {.status = 302, .headers = {{"Location", url}}, .audit_detail = std::move(audit_detail)};
}

// Crumbs. The router guards against forgery without them, but some clients insist on having one.

constexpr const char* crumb_header = "Jenkins-Crumb";
constexpr const char* plain_crumb = "unchecked";
/// gojenkins alone asks for its crumb with `api/json` twice, so it can be known by its crumb.
constexpr const char* gojenkins_crumb = "gojenkins";

template <bool is_gojenkins>
Response show_crumb(const Model&, const Request& request) {
  return exported(Object{"hudson.security.csrf.DefaultCrumbIssuer",
                         {{"crumbRequestField", crumb_header},
                          {"crumb", is_gojenkins ? gojenkins_crumb : plain_crumb}}},
                  request);
}

/// gojenkins takes a 204 for a failure, and follows a redirect only to read the web page as JSON.
Response suited_to(const Request& request, Response response) {
  if (lookup(request.headers, crumb_header) == gojenkins_crumb &&
      (response.status == 204 || response.status == 302)) {
    response.status = 200;
  }
  return response;
}

// The farm as a whole

Response show_home(const Model& model, const Request& request) {
  return exported(model.home(), request);
}

Response show_user(const Model&, const Request& request) {
  return exported(account(request.caller), request);
}

template <bool paused>
Response quiet_down(const Model& model, const Request&) {
  model.farm().pause_queue(paused);
  return redirect(model.home_url());
}

// Jobs

Response show_job(const Model& model, const Request& request) {
  return exported(model.job(model.farm().job(request.captures.at("job"))), request);
}

Response submit_build(const Model& model, const Request& request) {
  const Job job = model.farm().job(request.captures.at("job")).job;
  const BuildRecord build = model.farm().submit(
      {.job = job.name,
       .parameters = parameters_among(fields_of(request), job),
       .idempotency_key = lookup(request.headers, "Idempotency-Key").value_or(""),
       .cause = Cause::by(request.caller.name)});
  return {.status = 201,
          .headers = {{"Location", model.item_url(build.id)}},
          .audit_detail = fmt::format("build {}", build.name.number)};
}

template <bool enabled>
Response enable_job(const Model& model, const Request& request) {
  model.farm().enable_job(request.captures.at("job"), enabled);
  return redirect(model.job_url(request.captures.at("job")));
}

Response remove_job(const Model& model, const Request& request) {
  model.farm().remove_job(request.captures.at("job"));
  return redirect(model.home_url());
}

// The queue

Response show_queue(const Model& model, const Request& request) {
  return exported(model.queue(), request);
}

BuildRecord item_in(const Model& model, const Variables& values) {
  const auto id = parse_number("a queue item's id", lookup(values, "id").value_or(""));
  return queue_item(model.farm(), BuildId{id});
}

Response show_item(const Model& model, const Request& request) {
  return exported(model.item(item_in(model, request.captures)), request);
}

void cancel_queued(const Model& model, const Request& request, const BuildRecord& build) {
  http::require_job(request.caller, build.name.job);
  if (build.state != BuildState::queued) {
    throw Error(Error::Kind::not_found, fmt::format("{} has left the queue", build.name.text()));
  }
  model.farm().cancel(build.name, request.caller.name);
}

Response cancel_item_in_path(const Model& model, const Request& request) {
  const BuildRecord build = item_in(model, request.captures);
  cancel_queued(model, request, build);
  return redirect(model.home_url(), build.name.text());
}

Response cancel_item(const Model& model, const Request& request) {
  const BuildRecord build = item_in(model, fields_of(request));
  cancel_queued(model, request, build);
  // python-jenkins takes an answer with neither a length nor a location for a failure.
  return {.status = 204,
          .headers = {{"Location", model.item_url(build.id)}},
          .audit_detail = build.name.text()};
}

// Builds

BuildRecord build_in(const Model& model, const Request& request) {
  return build_named(model.farm(), request.captures.at("job"), request.captures.at("number"));
}

Response show_build(const Model& model, const Request& request) {
  return exported(model.build(build_in(model, request)), request);
}

Response show_tests(const Model& model, const Request& request) {
  return streamed(test_report(model.farm(), build_in(model, request)), request);
}

Response show_number(const Model& model, const Request& request) {
  return {.headers = {{"Content-Type", "text/plain"}},
          .body = std::to_string(build_in(model, request).name.number)};
}

Response read_log(const Model& model, const Request& request) {
  return console_text(model.farm(), build_in(model, request));
}

Response read_more(const Model& model, const Request& request) {
  const ByteOffset start{parse_number("start", lookup(fields_of(request), "start").value_or("0"))};
  return progressive_text(model.farm(), build_in(model, request), start);
}

Response fetch_artifact(const Model& model, const Request& request) {
  std::string path = request.captures.at("path");
  if (path.ends_with('/')) {  // gojenkins ends every path so.
    path.pop_back();
  }
  return http::artifact_response(model.farm(), request, build_in(model, request), path);
}

/// For the links in mails and chats. It reads nothing, as a browser comes without a token.
Response to_page(const Model& model, const Request& request) {
  const std::string& number = request.captures.at("number");
  return redirect(model.job_url(request.captures.at("job")) +
                  (number == "lastBuild" ? "latest" : percent_encode(number)) + "/");
}

Response stop_build(const Model& model, const Request& request) {
  const BuildName build = build_in(model, request).name;
  const auto stopped = result_of([&] { model.farm().cancel(build, request.caller.name); });
  // To Jenkins, stopping a build that has finished is no mistake.
  if (!stopped && stopped.error().kind() != Error::Kind::conflict) {
    throw Error(stopped.error());
  }
  return redirect(model.build_url(build),
                  fmt::format("build {}{}", build.number, stopped ? "" : ", which had finished"));
}

// Computers

Response show_computers(const Model& model, const Request& request) {
  return exported(model.computers(), request);
}

Response show_computer(const Model& model, const Request& request) {
  return exported(model.computer(request.captures.at("agent")), request);
}

Response show_executor(const Model& model, const Request& request) {
  const auto number = parse_number("an executor's number", request.captures.at("number"));
  return exported(model.executor(request.captures.at("agent"), number), request);
}

/// A drained agent has no reason to change, but npm's client asks whenever it finds one drained.
Response ignore_reason(const Model& model, const Request& request) {
  model.computer(request.captures.at("agent"));
  return redirect(model.home_url() + "agents", "ignored");
}

/// jenkinsapi tries GET first, and goes on to POST only after a 405.
Response require_post(const Model&, const Request&) {
  Response response = http::error_response({Error::Kind::invalid, "this route takes only POST"});
  response.status = 405;
  response.headers["Allow"] = "POST";
  return response;
}

Response toggle_offline(const Model& model, const Request& request) {
  const std::string& agent = request.captures.at("agent");
  const bool drain = std::ranges::none_of(model.farm().agents(), [&](const AgentView& one) {
    return one.name == agent && one.is_drained;
  });
  model.farm().drain_agent(agent, drain);
  return redirect(model.home_url() + "agents", drain ? "drain" : "resume");
}

Response remove_agent(const Model& model, const Request& request) {
  model.farm().remove_agent(request.captures.at("agent"));
  return redirect(model.home_url() + "agents");
}

// What isn't there

void add_absences(std::vector<http::Route>& table) {
  const auto absent = [&](const std::string& why, std::initializer_list<const char*> patterns) {
    const auto refuse = [why](const Request&) {
      Response response = http::error_response({Error::Kind::invalid, why});
      response.status = 501;
      return response;
    };
    for (const char* pattern : patterns) {
      table.push_back({"GET", pattern, Role::viewer, http::Threads::read, refuse});
      table.push_back({"POST", pattern, Role::admin, http::Threads::read, refuse, form_limit});
    }
  };
  absent("drover has no config.xml; write a job file, and add it with `drover jobs add`",
         {"/config.xml", "/createItem", "/job/{job}/config.xml", "/job/{job}/doRename"});
  absent("drover has no config.xml; add an agent with `drover spawn` or `drover agent`",
         {"/computer/doCreateItem", "/computer/{agent}/config.xml"});
  absent("drover runs no Jenkinsfiles and no Groovy; write the steps in a job file",
         {"/script", "/scriptText", "/computer/{agent}/scriptText",
          "/pipeline-model-converter/{rest...}"});
  absent(
      "drover's wfapi has describe, runs and pendingInputActions; `drover show` and "
      "`drover logs --stage` tell more",
      {"/job/{job}/wfapi/{rest...}", "/job/{job}/{number}/wfapi/{rest...}",
       "/job/{job}/{number}/execution/{rest...}"});
  absent("drover has a build's tests in one answer; ask for testReport/api/json",
         {"/job/{job}/{number}/testReport/{rest...}"});
  absent("drover has no plugins; do their work in a step",
         {"/pluginManager", "/pluginManager/{rest...}", "/updateCenter/{rest...}",
          "/blue/{rest...}", "/job/{job}/{number}/injectedEnvVars/{rest...}"});
  absent("drover has no credentials store; use `drover secrets`", {"/credentials/{rest...}"});
  absent("drover has no views but \"all\"", {"/createView", "/view/all/config.xml"});
  absent("drover keeps logs as text; ask for progressiveText",
         {"/job/{job}/{number}/logText/progressiveHtml"});
  absent("drover doesn't answer in XML; ask for api/json",
         {"/api/xml", "/queue/api/xml", "/queue/item/{id}/api/xml", "/computer/api/xml",
          "/computer/{agent}/api/xml", "/job/{job}/api/xml", "/job/{job}/{number}/api/xml"});
}

/// Gives each route that ends in `api/json` a twin that ends in `api/python`.
void add_python(std::vector<http::Route>& table) {
  for (http::Route route : std::vector(table)) {
    if (route.pattern.ends_with("/api/json")) {
      route.pattern = route.pattern.substr(0, route.pattern.rfind('/')) + "/python";
      table.push_back(std::move(route));
    }
  }
}

}  // namespace

std::vector<http::Route> routes(const Farm& farm, const std::string& url) {
  using enum Role;
  using enum http::Threads;
  using http::anyone;
  const auto to = [bind = http::Binding(farm),
                   url](Response (*handler)(const Model&, const Request&)) {
    return bind([url, handler](const Farm& seen, const Request& request) {
      const auto model = std::make_shared<const Model>(seen, url);
      return http::keeping(model, suited_to(request, handler(*model, request)));
    });
  };
  // Whatever shows a job may read far back through its builds, and so takes the slow threads.
  // clang-format off
  std::vector<http::Route> table{
    {"GET",  "/api/json",                                   viewer, slow_read, to(show_home)},
    {"GET",  "/view/all/api/json",                          viewer, slow_read, to(show_home)},
    {"GET",  "/me/api/json",                                viewer, read,      to(show_user)},
    {"GET",  "/crumbIssuer/api/json",                       viewer, read,      to(show_crumb<false>)},
    {"GET",  "/crumbIssuer/api/json/api/json",              viewer, read,      to(show_crumb<true>)},
    {"POST", "/quietDown",                                  admin,  change,    to(quiet_down<true>)},
    {"POST", "/cancelQuietDown",                            admin,  change,    to(quiet_down<false>)},

    {"GET",  "/job/{job}/api/json",                         viewer, slow_read, to(show_job)},
    {"POST", "/job/{job}/build",                            user,   change,    to(submit_build), form_limit},
    {"POST", "/job/{job}/buildWithParameters",              user,   change,    to(submit_build), form_limit},
    {"POST", "/job/{job}/enable",                           admin,  change,    to(enable_job<true>)},
    {"POST", "/job/{job}/disable",                          admin,  change,    to(enable_job<false>)},
    {"POST", "/job/{job}/doDelete",                         admin,  change,    to(remove_job)},

    {"GET",  "/queue/api/json",                             viewer, slow_read, to(show_queue)},
    {"GET",  "/queue/item/{id}/api/json",                   viewer, slow_read, to(show_item)},
    {"POST", "/queue/cancelItem",                           user,   change,    to(cancel_item), form_limit, nullptr, http::Audit::record, http::JobLimit::by_handler},
    {"POST", "/queue/item/{id}/cancelQueue",                user,   change,    to(cancel_item_in_path), form_limit, nullptr, http::Audit::record, http::JobLimit::by_handler},

    {"GET",  "/job/{job}/{number}/api/json",                viewer, slow_read, to(show_build)},
    {"GET",  "/job/{job}/{number}/testReport/api/json",     viewer, slow_read, to(show_tests)},
    {"GET",  "/job/{job}/{number}/buildNumber",             viewer, read,      to(show_number)},
    {"GET",  "/job/{job}/{number}/consoleText",             viewer, read,      to(read_log)},
    {"GET",  "/job/{job}/{number}/logText/progressiveText", viewer, read,      to(read_more)},
    {"POST", "/job/{job}/{number}/logText/progressiveText", viewer, read,      to(read_more), kibibyte, nullptr, http::Audit::skip},
    {"GET",  "/job/{job}/{number}/artifact/{path...}",      viewer, slow_read, to(fetch_artifact)},
    {"GET",  "/job/{job}/{number}/console",                 anyone, read,      to(to_page)},
    {"POST", "/job/{job}/{number}/stop",                    user,   change,    to(stop_build)},

    {"GET",  "/computer/api/json",                          viewer, slow_read, to(show_computers)},
    {"GET",  "/computer/{agent}/api/json",                  viewer, slow_read, to(show_computer)},
    {"GET",  "/computer/{agent}/executors/{number}/api/json", viewer, slow_read, to(show_executor)},
    {"GET",  "/computer/{agent}/toggleOffline",             admin,  read,      to(require_post)},
    {"GET",  "/computer/{agent}/doDelete",                  admin,  read,      to(require_post)},
    {"POST", "/computer/{agent}/changeOfflineCause",        admin,  change,    to(ignore_reason)},
    {"POST", "/computer/{agent}/toggleOffline",             admin,  change,    to(toggle_offline)},
    {"POST", "/computer/{agent}/doDelete",                  admin,  change,    to(remove_agent)},
  };
  // clang-format on
  add_python(table);
  std::ranges::move(pipeline_routes(farm), back_inserter(table));
  add_absences(table);
  return table;
}

}  // namespace drover::jenkins
