#include "tests/support/farm.hpp"

#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "tests/support/eventually.hpp"

namespace drover::test {
namespace {

Words joined(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

Farm::Farm(Words master_options) : master_options_(std::move(master_options)) {
  start_master();
  const std::string token = read_file(home() / "admin.token");
  admin_ = {{"DROVER_URL", url_}, {"DROVER_TOKEN", token.substr(0, token.find('\n'))}};
  replace_file(join_file(), command({"tokens", "create", "--role", "agent"}), 0600);
}

void Farm::start_master(const Environment& variables) {
  const fs::path ready = home() / "endpoints.json";
  fs::remove(ready);  // A killed master leaves it behind.
  master_ = &start(joined({"master", "--home", home().string(), "--http", http_, "--cluster",
                           cluster_, "--staging", (folder / "staging").string()},
                          master_options_),
                   variables);
  const bool is_ready =
      eventually([&] { return fs::exists(ready) || master_->has_ended(); }) && fs::exists(ready);
  REQUIRE_MESSAGE(is_ready, "the master said: ", master_->errors());

  const Json endpoints = Json::parse(read_file(ready));
  url_ = endpoints.at("url").get<std::string>();
  http_ = url_.substr(url_.rfind('/') + 1);
  cluster_ = endpoints.at("cluster").get<std::string>();
}

Program& Farm::start_agent(const std::string& name, const Words& options,
                           const Environment& variables) {
  return start(joined({"agent", "--master", url_, "--token-file", join_file().string(), "--home",
                       (folder / name).string(), "--name", name},
                      options),
               variables);
}

Program& Farm::add_agent(const std::string& name, const Words& options,
                         const Environment& variables) {
  Program& agent = start_agent(name, options, variables);
  const bool is_online =
      eventually([&] { return agent.has_ended() || agent_state(name) == "online"; }) &&
      !agent.has_ended();
  REQUIRE_MESSAGE(is_online, "agent ", name, " said: ", agent.errors());
  return agent;
}

std::string Farm::agent_state(const std::string& name) {
  for (const Json& agent : json({"agents"})) {
    if (agent.at("name") == name) {
      return agent.at("state").get<std::string>();
    }
  }
  return {};
}

std::string Farm::command(const Words& arguments, std::string_view input) {
  const Finished finished = run(arguments, admin_, input);
  if (finished.status != 0) {
    FAIL(Json(arguments), " ended with ", finished, "\nthe master said: ", master_->errors());
  }
  return finished.output;
}

Json Farm::json(Words arguments) {
  arguments.emplace_back("--json");
  return Json::parse(command(arguments));
}

void Farm::add_job(const std::string& name, std::string_view text) {
  command({"jobs", "add", job_file(name, text)});
}

Json Farm::show(const std::string& job, int number) {
  return json({"show", job, std::to_string(number)});
}

Json Farm::reach(const std::string& state, const std::string& job, int number) {
  Json build;
  const auto is_there_or_past = [&] {
    build = show(job, number);
    return build.at("state") == state || build.at("state") == "finished";
  };
  const bool is_there = eventually(is_there_or_past) && build.at("state") == state;
  REQUIRE_MESSAGE(is_there, "not ", state, ": ", build);
  return build;
}

std::string Farm::log(const std::string& job, int number) {
  return command({"logs", job, std::to_string(number)});
}

void Farm::start_held_build(const std::string& job, const std::string& policy) {
  const std::string script =
      R"(echo before; until [ -e "$SIGN" ]; do sleep 0.05; done; echo after)";
  add_job(job, Json{{"env", {{"SIGN", (folder / "released").string()}}},
                    {"log", {{"policy", policy}}},
                    {"steps", Json::array({{{"sh", script}}})}}
                   .dump());
  command({"run", job, "--detach"});
  const bool has_begun = eventually([&] { return steps_output(log(job)) == "before\n"; });
  REQUIRE_MESSAGE(has_begun, show(job), "\n", log(job));
}

}  // namespace drover::test
