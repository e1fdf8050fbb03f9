// Homes, enrolment, restarts, and looking inside.
#include <csignal>
#include <nlohmann/json.hpp>
#include <set>

#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

TEST_CASE_FIXTURE(Farm, "a master keeps its token, its jobs and its logs across a restart") {
  CHECK(fs::status(home() / "admin.token").permissions() == (fs::owner_read | fs::owner_write));
  add_agent("a");
  const std::string first = command({"run", job_file("job", R"({"steps": [{"sh": "echo hi"}]})")});
  CHECK(master().stop().status == 0);
  start_master();
  CHECK(log("job") == first);
  command({"run", "job"});
  CHECK(json({"show", "job"}).at("number") == 2);
}

TEST_CASE_FIXTURE(Farm, "commands on the master's machine need only its home") {
  add_agent("neighbour");
  CHECK(run({"agents"}, {{"DROVER_HOME", home().string()}}).output == Mentions{"neighbour"});
}

TEST_CASE_FIXTURE(Farm, "a second process on a home is refused, and the first goes on") {
  add_agent("a");
  const Finished second_master = run(
      {"master", "--home", home().string(), "--http", "127.0.0.1:0", "--cluster", "127.0.0.1:0"});
  CHECK(second_master.status == 1);
  CHECK(second_master.errors == Mentions{home().string()});
  CHECK(fs::exists(home() / "endpoints.json"));

  const Finished second_agent = start_agent("a").wait();
  CHECK(second_agent.status == 1);
  CHECK(second_agent.errors == Mentions{(folder / "a").string()});
  CHECK(steps_output(command({"run", "--", "echo", "well"})) == "well\n");
}

TEST_CASE_FIXTURE(Farm, "one token enrols many agents, and each needs it only once") {
  Program& first = add_agent("a");
  add_agent("b");
  CHECK(first.stop().status == 0);
  REQUIRE(eventually([&] { return agent_state("a") == "offline"; }));
  replace_file(join_file(), "spent");
  add_agent("a");
  CHECK(json({"agents"}).size() == 2);
}

TEST_CASE_FIXTURE(Farm, "a build goes on while its master is dead, and its log has no gap") {
  std::string policy;
  SUBCASE("durable") { policy = "durable"; }
  SUBCASE("batched") { policy = "batched"; }
  SUBCASE("staged") { policy = "staged"; }
  add_agent("a");
  start_held_build("held", policy);
  command({"run", "held", "--detach"});
  master().kill();
  release();
  start_master();
  for (const int number : {1, 2}) {
    CHECK(reach("finished", "held", number).at("result") == "success");
    CHECK(steps_output(log("held", number)) == "before\nafter\n");
  }
}

TEST_CASE_FIXTURE(Farm, "an agent that was killed finds its build again") {
  Program& agent = add_agent("a");
  start_held_build("held");
  agent.kill();
  REQUIRE(eventually([&] { return agent_state("a") == "offline"; }));
  add_agent("a");
  release();
  CHECK(reach("finished", "held").at("result") == "success");
  CHECK(steps_output(log("held")) == "before\nafter\n");
}

TEST_CASE_FIXTURE(Farm, "an enrolled agent that starts before its master joins it later") {
  add_agent("a").stop();
  master().stop();
  Program& agent = start_agent("a");
  REQUIRE(eventually([&] { return agent.errors() == Mentions{cluster()}; }));
  start_master();
  CHECK(eventually([&] { return agent_state("a") == "online"; }));
}

TEST_CASE_FIXTURE(Farm, "actors, inspect and the console show the actors of every node") {
  add_agent("a");
  start_held_build("watched", "staged");
  std::map<std::string, Json> by_kind;
  for (const Json& actor : json({"actors"})) {
    by_kind[actor.at("kind").get<std::string>()] = actor;
  }
  for (const std::string kind : {"master", "log-writer", "prefetch", "agent", "class-cache"}) {
    REQUIRE_MESSAGE(by_kind.contains(kind), kind);
  }
  CHECK(by_kind["prefetch"].at("node") == "master");
  CHECK(by_kind["class-cache"].at("node") == "a");
  CHECK(by_kind["class-cache"].at("parent") == by_kind["agent"].at("id"));

  const auto writer = by_kind["log-writer"].at("id").get<std::string>();
  const std::string state = command({"inspect", writer});
  CHECK(state == Mentions{"watched"});
  CHECK(state == Mentions{"staged"});
  CHECK(result_of({"inspect", "nobody"}).status == 1);

  const std::string session = command({"console"}, "agents\nactors\ninspect " + writer + "\n");
  for (const char* word : {"online", "class-cache", "staged"}) {
    CHECK(session == Mentions{word});
  }
}

TEST_CASE_FIXTURE(Farm, "an agent with a copy of another's home is sent away") {
  Program& original = add_agent("a");
  fs::copy(folder / "a", folder / "copy", fs::copy_options::recursive);
  const Finished copy = run({"agent", "--home", (folder / "copy").string()});
  CHECK(copy.status == 1);
  CHECK(copy.errors == Mentions{"a copy of"});
  command({"run", "--", "true"});
  CHECK(!original.has_ended());
}

TEST_CASE_FIXTURE(Farm, "an agent that cannot make workspaces takes no builds, and says why") {
  add_agent("a");
  fs::remove(folder / "a/workspaces");
  folder.write("a/workspaces", "");
  CHECK(eventually([&] { return command({"agents"}) == Mentions{"cannot write to"}; }));
  fs::remove(folder / "a/workspaces");
  command({"run", "--", "true"});
}

TEST_CASE_FIXTURE(Farm, "a node that doesn't answer still has an entry among the actors") {
  add_agent("frozen").signal(SIGSTOP);
  std::set<std::string> nodes;
  for (const Json& actor : json({"actors"})) {
    nodes.insert(actor.at("node").get<std::string>());
  }
  CHECK(nodes == std::set<std::string>{"frozen", "master"});
}

}  // namespace
}  // namespace drover::test
