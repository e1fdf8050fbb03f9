// The API of a real master, which has no agents, so its builds stay in the queue.
#include "tools/http/routes/farm_routes.hpp"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>
#include <set>

#include "actors/platform/hash.hpp"
#include "config/jobs/job_file.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/paths.hpp"
#include "tools/cli/homes.hpp"
#include "tools/cli/remote.hpp"
#include "tools/commands/processes/served_master.hpp"

using namespace drover;
using cli::Remote;
using doctest::Contains;
using http::Json;

namespace {

struct Master {
  Master()
      : served({.home = scratch / "home",
                .http = {"127.0.0.1", 0},
                .cluster = {"127.0.0.1", 0},
                .staging = scratch / "staging"}) {}

  cli::Whereabouts as(const std::string& role) {
    return {served.local_url(), admin.post("/tokens", {{"role", role}}).at("token")};
  }

  test::Scratch scratch;
  cli::ServedMaster served;
  Remote admin{
      cli::Whereabouts{served.local_url(), cli::read_token_file(scratch / "home/admin.token")}};
};

std::string definition_of(const std::string& name) {
  return write_definition({{.steps = test::scripts({"true"})}, name, "", {{"A", {"1"}}}});
}

std::string with_captures_filled(std::string pattern) {
  for (auto open = pattern.find('{'); open != std::string::npos; open = pattern.find('{')) {
    pattern.replace(open, pattern.find('}') - open + 1, "1");
  }
  return pattern;
}

}  // namespace

TEST_CASE("every route refuses the roles below its own, and only those") {
  Master master;
  std::map<Role, std::string> tokens;
  for (const Role role : {Role::admin, Role::user, Role::viewer, Role::agent}) {
    tokens[role] = master.as(std::string(name_of(role))).token;
  }
  const std::set<std::string> changes_below_admin{"/api/v1/jobs/{job}/builds",
                                                  "/api/v1/jobs/{job}/builds/{number}/cancel",
                                                  "/api/v1/jobs/{job}/builds/{number}/pin",
                                                  "/api/v1/jobs/{job}/builds/{number}/unpin",
                                                  "/api/v1/jobs/{job}/cancel",
                                                  "/api/v1/jobs/{job}/builds/{number}/retry",
                                                  "/api/v1/jobs/{job}/builds/{number}/approve",
                                                  "/api/v1/jobs/{job}/builds/{number}/reject",
                                                  "/api/v1/agents/{agent}/enrol",
                                                  "/job/{job}/build",
                                                  "/job/{job}/buildWithParameters",
                                                  "/job/{job}/{number}/stop",
                                                  "/job/{job}/{number}/wfapi/inputSubmit",
                                                  "/job/{job}/{number}/input/{stage}/proceed",
                                                  "/job/{job}/{number}/input/{stage}/proceedEmpty",
                                                  "/job/{job}/{number}/input/{stage}/abort",
                                                  "/queue/cancelItem",
                                                  "/queue/item/{id}/cancelQueue"};
  const std::set<std::string> posts_that_read{"/api/v1/downloads", "/api/v1/sign-in",
                                              "/api/v1/jobs/{job}/builds/{number}/views",
                                              "/job/{job}/{number}/logText/progressiveText"};
  const std::string webhook = "/hooks/{job}";  // It checks a signature or a token by itself.
  const std::string session = "/api/v1/session";
  const std::set<std::string> open_to_anyone{"/healthz",
                                             "/api/v1/signpost",
                                             "/api/v1/sign-in",
                                             "/signed-in",
                                             "/",
                                             "/jobs",
                                             "/tools",
                                             "/agents",
                                             "/actors",
                                             "/job/{job}",
                                             "/job/{job}/{number}",
                                             "/job/{job}/{number}/console",
                                             "/web/{file}",
                                             "/agents/{agent}",
                                             "/queue",
                                             "/doctor",
                                             "/view/{ticket}/{path...}",
                                             "/download/{ticket}",
                                             webhook};
  const http::Router& router = master.served.router();
  REQUIRE(router.routes().size() > http::farm_routes(master.served.farm()).size());
  for (const http::Route& route : router.routes()) {
    const std::string path = with_captures_filled(route.pattern);
    // Only what will be refused is sent, so that no route acts on a made-up name.
    const auto is_refused = [&](const std::string& token, Error::Kind kind) {
      http::Request request{route.method, path, {{"Authorization", "Bearer " + token}}};
      if (result_of([&] { router.admit(request); })) {
        return false;
      }
      const auto outcome = result_of(
          [&] { http::Client(master.served.local_url(), token).send(route.method, path); });
      REQUIRE_FALSE(outcome);
      CHECK(outcome.error().kind() == kind);
      return true;
    };
    INFO(route.method, " ", route.pattern);
    CHECK(is_refused("", Error::Kind::unauthorised) ==
          !(open_to_anyone.contains(route.pattern) ||
            (route.pattern == session && route.method == "POST")));
    for (const auto& [role, token] : tokens) {
      CHECK(is_refused(token, Error::Kind::forbidden) ==
            (route.role && !may_act_as(role, *route.role)));
    }
    if (route.method != "GET" && route.pattern != webhook && route.pattern != session &&
        !posts_that_read.contains(route.pattern)) {
      CHECK(is_refused(tokens[Role::viewer], Error::Kind::forbidden));
      CHECK((route.role == Role::admin || changes_below_admin.contains(route.pattern)));
    }
  }
}

TEST_CASE("a user may run a job, but only an admin may define one") {
  Master master;
  Remote user(master.as("user"));
  const Json defining{{"job", Json::parse(definition_of("a"))}};
  CHECK_THROWS_WITH(user.post("/jobs/a/builds", defining), Contains("role admin"));
  CHECK(master.admin.get("/jobs").empty());
  CHECK_THROWS_WITH(master.admin.post("/jobs/b/builds", defining), Contains("the URL names \"b\""));
  CHECK(master.admin.post("/jobs/a/builds", defining).at("number") == 1);

  const Json build = user.post("/jobs/a/builds", {{"parameters", {{"A", 2}}}, {"labels", "arm"}});
  CHECK(build.at("parameters").at("A") == "2");
  CHECK(build.at("labels") == "arm");
  CHECK_THROWS_WITH(user.post("/jobs/a/builds", {{"params", 1}}), Contains("unknown key"));
}

TEST_CASE("a repeated submission gets the same build, and pages hold each build once") {
  Master master;
  master.admin.tell("PUT", "/jobs/a", definition_of("a"));
  for (int count = 0; count < 14; ++count) {
    const http::Headers key{{"Idempotency-Key", std::to_string(count / 2)}};
    CHECK(master.admin.post("/jobs/a/builds", Json::object(), key).at("number") == count / 2 + 1);
  }
  master.admin.tell("POST", "/jobs/a/builds/4/cancel");
  std::vector<int> numbers;
  for (const Json& build : master.admin.get_pages("/jobs/a/builds?limit=2&state=queued", 100)) {
    numbers.push_back(build.at("number"));
  }
  CHECK(numbers == std::vector{7, 6, 5, 3, 2, 1});
  CHECK(master.admin.get("/jobs/a/builds/latest").at("number") == 7);
  CHECK_THROWS_WITH(master.admin.get("/jobs/b/builds"), Contains("\"b\""));
  CHECK_THROWS_WITH(master.admin.get("/builds?limit=0"), Contains("limit must be"));
}

TEST_CASE("a page of large builds ends early, and the next one goes on") {
  Master master;
  master.admin.tell("PUT", "/jobs/a", definition_of("a"));
  // JSON takes six bytes for each of these.
  const Submission large{.job = "a", .parameters = {{"A", std::string(130'000, '\1')}}};
  for (int count = 0; count < 45; ++count) {
    master.served.farm().submit(large);
  }
  http::Client client(master.served.local_url(), master.as("viewer").token);
  const http::Response page = client.send("GET", "/api/v1/builds");
  CHECK(page.body.size() < 33 * mebibyte);
  CHECK(page.headers.at("Link") == "</api/v1/builds?limit=100&before=3>; rel=\"next\"");
}

TEST_CASE("a body with too many values is refused before it is parsed") {
  const http::Request request{.body = "[" + std::string(300'000, ',')};
  CHECK_THROWS_WITH(http::parse_body(request, {}), Contains("more than 300000 values"));
}

TEST_CASE("a jar is missing until it is uploaded under its own digest") {
  Master master;
  const File jar(master.scratch.write("a.jar", std::string(600'000, 'a')), O_RDONLY);
  const std::string digest = Digest{sha256_of(jar)}.hex();
  const Json question{{"jars", Json::array({{{"digest", digest}, {"size", jar.size()}}})}};
  CHECK_THROWS_AS(master.admin.upload("/jars/" + Digest{}.hex(), jar, [](auto) {}), Error);
  CHECK(master.admin.post("/jars/missing", question).at("missing") == Json::array({digest}));
  master.admin.upload("/jars/" + digest, jar, [](auto) {});
  CHECK(master.admin.post("/jars/missing", question).at("missing").empty());
}
