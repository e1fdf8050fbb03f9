#include <nlohmann/json.hpp>

#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"
#include "tests/support/numbered_lines.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

using namespace std::string_literals;

TEST_CASE_FIXTURE(Farm, "run prints the log and nothing else, and show tells the same story") {
  add_agent("a");
  const std::string log = command({"run", job_file("greet", R"({"steps": [
    {"sh": "echo one; echo two >&2; echo kept > file"},
    {"sh": ["cat file", "printf 'a\\377\\000b\\n'"]}]})")});
  CHECK(log.starts_with("[drover] "));
  CHECK(steps_output(log) == "one\ntwo\nkept\na\xff\0b\n"s);
  CHECK(command({"logs", "greet"}) == log);
  CHECK(command({"logs", "greet", "1", "--from", "20"}) == log.substr(20));

  const Json build = show("greet");
  CHECK(build.at("state") == "finished");
  CHECK(build.at("result") == "success");
  CHECK(build.at("exit_code") == 0);
  CHECK(build.at("agent") == "a");
  CHECK(build.at("why").is_null());
  CHECK(build.at("log").at("policy") == "batched");
  CHECK(build.at("steps").size() == 2);
  CHECK(json({"builds"}).at(0).at("job") == "greet");
  CHECK(command({"jobs"}) == Mentions{"greet"});
}

TEST_CASE_FIXTURE(Farm, "the first failure ends the steps, and finally sees the result") {
  add_agent("a");
  const Finished failed = result_of({"run", job_file("fail", R"({
    "steps": [{"sh": "(exit 7); echo unreached"}, {"sh": "echo unreached"}],
    "finally": [{"sh": "echo $BUILD_RESULT"}]})")});
  CHECK_MESSAGE(failed.status == 7, failed);
  CHECK(steps_output(failed.output) == "failure\n");
  CHECK(show("fail").at("result") == "failure");
}

TEST_CASE_FIXTURE(Farm, "a build that outlasts its timeout ends with 124") {
  add_agent("a");
  const Finished late = result_of(
      {"run", job_file("late", R"({"timeout": "200ms", "steps": [{"sh": "sleep 600"}]})")});
  CHECK_MESSAGE(late.status == 124, late);
  CHECK(show("late").at("result") == "timeout");
}

TEST_CASE_FIXTURE(Farm, "steps see their parameters as plain text, and Jenkins's variables") {
  add_agent("a");
  add_job("env", R"({"parameters": {"WHO": "nobody", "RATE": 1.10}, "env": {"MOOD": "calm"},
    "steps": [{"sh": ["echo \"$WHO $RATE $MOOD $CI $JOB_NAME $BUILD_NUMBER $NODE_NAME\"",
                      "test \"$WORKSPACE\" -ef . -a -d \"$WORKSPACE_TMP\""]}]})");
  CHECK(steps_output(command({"run", "env"})) == "nobody 1.10 calm true env 1 a\n");
  CHECK(steps_output(command({"run", "env", "-p", "WHO=$(id) a=\"é\""})) ==
        "$(id) a=\"é\" 1.10 calm true env 2 a\n");
}

TEST_CASE_FIXTURE(Farm, "a build waits for an agent with its labels, and says so") {
  add_agent("plain", {"--labels", "linux"});
  add_job("where", R"({"labels": "linux && arm", "steps": [{"sh": "true"}]})");
  CHECK(command({"run", "where", "--detach"}) == "where 1\n");
  CHECK(reach("queued", "where").at("why").dump() == Mentions{"arm"});
  CHECK(command({"queue"}) == Mentions{"where"});

  add_agent("armed", {"--labels", "linux,arm"});
  CHECK(reach("finished", "where").at("agent") == "armed");
  command({"run", "where", "--labels", "plain"});
  CHECK(show("where", 2).at("agent") == "plain");
}

TEST_CASE_FIXTURE(Farm, "an agent runs as many builds at once as it has executors") {
  add_agent("a", {"--executors", "2"});
  start_held_build("held");
  command({"run", "held", "--detach"});
  command({"run", "held", "--detach"});
  reach("running", "held", 2);
  CHECK(show("held", 3).at("state") == "queued");
  CHECK(json({"agents"}).at(0).at("busy") == 2);
  release();
  CHECK(reach("finished", "held", 3).at("result") == "success");
}

TEST_CASE_FIXTURE(Farm, "under every policy a finished build's log is whole and durable") {
  add_agent("a");
  for (const std::string policy : {"durable", "batched", "staged"}) {
    CAPTURE(policy);
    const Finished done =
        result_of({"run", job_file(policy, R"({"log": {"policy": ")" + policy + R"("},
      "steps": [{"sh": "seq 200000; echo END; exit 3"}]})")});
    CHECK_MESSAGE(done.status == 3, done);
    const bool is_whole = steps_output(done.output) == numbered_lines(1, 200'000) + "END\n";
    CHECK(is_whole);
    const Json stored = show(policy).at("log");
    CHECK(stored.at("policy") == policy);
    CHECK(stored.at("bytes") == done.output.size());
    CHECK(stored.at("durable_bytes") == done.output.size());
  }
}

TEST_CASE_FIXTURE(Farm, "under every policy a follower sees output while the build runs") {
  add_agent("a", {"--executors", "3"});
  std::map<std::string, Program*> followers;
  for (const std::string policy : {"durable", "batched", "staged"}) {
    start_held_build(policy, policy);
    Program* follower = followers[policy] = &start({"logs", policy, "--follow"}, admin());
    REQUIRE(eventually([&] { return steps_output(follower->output()) == "before\n"; }));
  }
  release();
  for (const auto& [policy, follower] : followers) {
    const std::string followed = follower->wait().output;
    CHECK(steps_output(followed) == "before\nafter\n");
    CHECK(followed == log(policy));
  }
}

TEST_CASE("a master's own agents and its default policy come from its options") {
  Farm farm({"--local-agents", "1", "--log-policy", "durable"});
  CHECK(steps_output(farm.command({"run", "--", "printf", "%s|%s\n", "a b", "$HOME"})) ==
        "a b|$HOME\n");
  CHECK(farm.json({"builds"}).at(0).at("log").at("policy") == "durable");
}

TEST_CASE_FIXTURE(Machine, "run needs no master, and leaves nothing behind") {
  const Finished done =
      run({"run", job_file("alone", R"({"steps": [{"sh": "seq 3"}, {"sh": "exit 3"}]})")});
  CHECK_MESSAGE(done.status == 3, done);
  CHECK(steps_output(done.output) == "1\n2\n3\n");
  CHECK(fs::is_empty(folder / "tmp"));

  const Finished example =
      run({"run", (source_folder() / "config/examples/hello.json").string(), "-p", "WHO=you"});
  CHECK_MESSAGE(example.status == 0, example);
  CHECK(example.output == Mentions{"Hello, you, from build 1"});
}

TEST_CASE_FIXTURE(Farm, "a java step runs on an agent without its jar, which travels only once") {
  make_jar("Tool", R"(
    class Helper { static String join(String[] words) { return String.join("+", words); } }
    public class Tool {
      public static void main(String[] words) {
        System.out.println(System.getProperty("mood") + " " + Helper.join(words));
        System.exit(5);
      }
    })");
  add_job("tool", R"({"parameters": {"WHO": "me"}, "steps": [{"java": {"classpath": ["*.jar"],
    "main": "Tool", "options": ["-Dmood=calm"], "args": ["a b", "${WHO}"]}}]})");
  fs::remove(folder / "Tool.jar");
  const auto traffic_of_build = [this](int number) {
    const Finished done = result_of({"run", "tool"});
    CHECK_MESSAGE(done.status == 5, done);
    CHECK(steps_output(done.output) == "calm a b+me\n");
    return show("tool", number).at("steps").at(0).at("classes");
  };

  Program& agent = add_agent("a");
  CHECK(traffic_of_build(1).at("bytes") > 0);
  traffic_of_build(2);  // The rest of the jar may have been on its way when the first one ended.
  agent.stop();
  add_agent("a");
  const Json warm = traffic_of_build(3);
  CHECK(warm.at("bytes") == 0);
  CHECK(warm.at("round_trips") == 0);
}

}  // namespace
}  // namespace drover::test
