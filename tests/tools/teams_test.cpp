// Walks the table of routes with a team's token, on a farm where another team is at work.
#include <doctest/doctest.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>
#include <regex>

#include "tests/support/eventually.hpp"
#include "tests/support/paths.hpp"
#include "tools/cli/homes.hpp"
#include "tools/cli/remote.hpp"
#include "tools/commands/processes/served_master.hpp"

namespace drover::test {
namespace {

using http::Json;

/// All that is the other team's has "hidden" in its name, but for its agent.
struct SharedFarm {
  SharedFarm() {
    REQUIRE(eventually([&] { return admin.get("/agents").size() == 1; }));
    const Json teams{"hidden-team"};
    admin.tell("PUT", "/agents/local-1/teams", Json{{"teams", teams}}.dump());
    admin.tell("PUT", "/secrets/hidden_key?team=hidden-team", "hidden value");
    admin.tell("PUT", "/mirrors/hidden-mirror",
               Json{{"url", "http://127.0.0.1:1/hidden"}, {"teams", teams}}.dump());
    admin.tell(
        "PUT", "/pools/hidden-pool",
        Json{
            {"labels", {"none"}}, {"max", 1}, {"start", "true"}, {"stop", "true"}, {"teams", teams}}
            .dump());
    admin.post("/tokens", {{"role", "user"}, {"name", "hidden-token"}, {"teams", teams}});
    admin.tell("PUT", "/jobs/hidden-job",
               R"({"format": 1, "name": "hidden-job", "team": "hidden-team", "lock": "shared",
        "secrets": ["hidden_key"], "steps": [{"sh": "echo hidden; sleep 600"}]})");
    admin.tell("PUT", "/jobs/hidden-too",
               R"({"format": 1, "name": "hidden-too", "tools": ["hidden-tool"], "after": ["own"],
        "source": {"url": "/hidden/repository"}, "steps": [{"sh": "true"}]})");
    admin.tell(
        "PUT", "/jobs/own",
        R"({"format": 1, "name": "own", "team": "web", "lock": "shared", "steps": [{"sh": "true"}]})");
    admin.post("/jobs/hidden-job/builds", Json::object());
    REQUIRE(eventually(
        [&] { return admin.get("/jobs/hidden-job/builds/1").at("state") == "running"; }));
    admin.post("/jobs/own/builds", Json::object());
    admin.post("/jobs/hidden-job/builds", Json::object());
    token = admin.post("/tokens", {{"role", "admin"}, {"teams", {"web"}}}).at("token");
  }
  SharedFarm(const SharedFarm&) = delete;
  SharedFarm& operator=(const SharedFarm&) = delete;

  ~SharedFarm() {
    result_of([this] {
      admin.post("/jobs/hidden-job/cancel", Json::object());
      std::ignore = eventually([&] { return admin.get("/status").at("running") == 0; });
    });
  }

  /// The body, or the refusal after its kind. What the request has named is taken out.
  std::string answer(const http::Route& route, const std::string& name,
                     const std::string& with) const {
    std::string path =
        std::regex_replace(route.pattern, std::regex(R"(\{(number|version)\})"), "1");
    boost::replace_all(path, "{id}", name == "hidden" ? "3" : "99");
    boost::replace_all(path, "{agent}", name == "hidden" ? "local-1" : name + "-agent");
    for (const std::string kind : {"job", "token", "mirror", "pool"}) {
      boost::replace_all(path, "{" + kind + "}", name == "own" ? name : name + "-" + kind);
    }
    path = std::regex_replace(path, std::regex(R"(\{[a-z.]+\})"), name + "_key");
    const auto got = result_of([&] {
      return http::Client(served.local_url(), with).send(route.method, path + "?depth=2").body;
    });
    return std::regex_replace(
        got ? got.value()
            : "refused " + std::to_string(static_cast<int>(got.error().kind())) +
                  got.error().what(),
        std::regex(got ? "$^" : name + R"([-_][a-z]+|item \d+|local-1)"), "NAME");
  }

  Scratch scratch;
  cli::ServedMaster served{{.home = scratch / "home",
                            .http = {"127.0.0.1", 0},
                            .cluster = {"127.0.0.1", 0},
                            .local_agents = 1,
                            .staging = scratch / "staging"}};
  cli::Remote admin{
      cli::Whereabouts{served.local_url(), cli::read_token_file(scratch / "home/admin.token")}};
  std::string token;
};

TEST_CASE_FIXTURE(SharedFarm, "no route shows or changes what is another team's") {
  const std::string farm_token = cli::read_token_file(scratch / "home/admin.token");
  const Json audit = admin.get("/audit");
  std::size_t telling_routes = 0;
  for (const http::Route& route : served.router().routes()) {
    if (!route.role) {  // These show nothing but the page.
      continue;
    }
    INFO(route.method, " ", route.pattern);
    const std::string hidden = answer(route, "hidden", token);
    CHECK(hidden.find("hidden") == std::string::npos);
    if (hidden.starts_with("refused")) {
      CHECK(hidden == answer(route, "absent", token));
    }
    if (route.method == "GET") {
      CHECK_FALSE(std::regex_search(answer(route, "own", token), std::regex("hidden|local-1")));
      telling_routes +=
          answer(route, "own", farm_token).find("hidden") != std::string::npos ? 1U : 0U;
    }
  }
  CHECK(telling_routes > 15);  // So the walk would have noticed.
  CHECK(admin.get("/audit") == audit);
}

}  // namespace
}  // namespace drover::test
