#include <algorithm>
#include <nlohmann/json.hpp>

#include "actors/node/errands/errand.hpp"
#include "actors/node/tls/acceptor.hpp"
#include "tests/support/farm.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

/// One line on standard error that names the cause, and nothing on standard output.
void check_refused(const Finished& finished, int status, const std::string& cause) {
  INFO(finished);
  CHECK(finished.status == status);
  CHECK(finished.errors == Mentions{cause});
  CHECK(std::ranges::count(finished.errors, '\n') == 1);
  CHECK(finished.output.empty());
}

TEST_CASE_FIXTURE(Machine, "a wrong job file gets its name, line, key and a suggestion") {
  job_file("typo", "{\"steps\": [{\"sh\": \"true\"}],\n\"timeuot\": \"1m\"}");
  check_refused(run({"run", "typo.json"}), 125,
                R"(typo.json:2: unknown key "timeuot": did you mean "timeout"?)");
  job_file("comma", "{\"steps\": [\n{\"sh\": \"true\"}\n{\"sh\": \"true\"}]}");
  check_refused(run({"run", "comma.json"}), 125, "comma.json:3:");
  check_refused(run({"run", "absent.json"}), 125, "absent.json");
}

TEST_CASE_FIXTURE(Farm, "a missing jar is named, and the job is not added") {
  const std::string file =
      job_file("tool", R"({"steps": [{"java": {"classpath": ["no.jar"], "main": "A"}}]})");
  check_refused(result_of({"run", file}), 125, "no.jar");
  check_refused(result_of({"jobs", "add", file}), 1, "no.jar");
  CHECK(json({"jobs"}).empty());
}

TEST_CASE_FIXTURE(Farm,
                  "a missing JVM fails the build as drover's fault, and says where it looked") {
  make_jar("Tool", "public class Tool { public static void main(String[] words) {} }");
  add_agent("bare", {}, {{"PATH", (folder / "nowhere").string()}});
  add_job("any", R"({"steps": [{"java": {"classpath": ["Tool.jar"], "main": "Tool"}}]})");
  CHECK(result_of({"run", "any"}).status == 125);
  CHECK(show("any").at("why").dump() == Mentions{"JAVA_HOME"});

  add_job("named", R"({"steps": [
    {"java": {"classpath": ["Tool.jar"], "main": "Tool", "home": "/no/such/jdk"}}]})");
  CHECK(result_of({"run", "named"}).status == 125);
  CHECK(show("named").at("why").dump() == Mentions{"/no/such/jdk"});
}

TEST_CASE_FIXTURE(Farm, "a wrong job, parameter or label expression queues nothing") {
  add_job("greet", R"({"parameters": {"WHO": "x"}, "steps": [{"sh": "true"}]})");
  check_refused(result_of({"run", "absent"}), 125, "absent");
  check_refused(result_of({"run", "greet", "-p", "WOH=y"}), 125, R"(did you mean "WHO"?)");
  check_refused(result_of({"run", "greet", "--labels", "a &&"}), 125, "column 5");
  check_refused(result_of({"show", "greet", "9"}), 1, "greet");
  CHECK(json({"builds"}).empty());
}

TEST_CASE_FIXTURE(Machine, "a busy port is named") {
  const HeldPort busy;
  const auto master_on = [this](const std::string& http, const std::string& cluster) {
    return run({"master", "--home", "master", "--staging", "staging", "--http", http, "--cluster",
                cluster});
  };
  check_refused(master_on(busy.address(), "127.0.0.1:0"), 1, busy.address());
  check_refused(master_on("127.0.0.1:0", busy.address()), 1, busy.address());
  CHECK_FALSE(fs::exists(folder / "master/endpoints.json"));
}

TEST_CASE_FIXTURE(Farm, "a wrong token is refused, for commands and for agents") {
  Environment mistyped = admin();
  std::string& token = mistyped.at("DROVER_TOKEN");
  token.back() = token.back() == '0' ? '1' : '0';
  check_refused(run({"agents"}, mistyped), 1, "token");
  check_refused(run({"run", "--", "true"}, mistyped), 125, "token");

  replace_file(join_file(), token);
  check_refused(start_agent("a").wait(), 1, "token");
  CHECK(json({"agents"}).empty());
}

TEST_CASE_FIXTURE(Farm, "an unreachable master is named, and never replaced by an embedded one") {
  const HeldPort silent;
  Environment elsewhere = admin();
  elsewhere["DROVER_URL"] = "http://" + silent.address();
  check_refused(run({"agents"}, elsewhere), 1, silent.address());
  check_refused(run({"run", "--", "true"}, elsewhere), 125, silent.address());
}

TEST_CASE_FIXTURE(Farm, "an agent gives up on a master of another protocol and architecture") {
  const Authority authority = Authority::load(read_file(home() / "authority.pem"));
  const Acceptor newer_master(
      authority.issue_to_master({}), {"127.0.0.1", 0}, [](TlsSocket socket) {
        StopSignal never;
        Errand call(std::move(socket), std::chrono::seconds(60), never);
        const bool wants_manifest = call.socket().is_errand() && call.read_line() == "manifest";
        call.write(wants_manifest ? "ok 24\ndrover-bundle 1 vax 9.0\n" : "drover 9999 ok\n");
      });
  const Finished agent = start_agent("a", {"--connect", newer_master.address().text()}).wait();
  CHECK(agent.status == 1);
  CHECK(agent.errors == Mentions{"protocol version 9999"});
  CHECK(agent.errors == Mentions{"is for vax"});
}

TEST_CASE_FIXTURE(Machine, "every command has help with an example, and wrong usage ends with 2") {
  for (const std::string name : {"master", "agent", "run", "show", "logs", "builds", "queue",
                                 "jobs", "agents", "tokens", "actors", "inspect", "console"}) {
    const Finished help = run({name, "--help"});
    CHECK(help.status == 0);
    CHECK(help.output == Mentions{"Example"});
    CHECK(help.output == Mentions{"drover " + name});
  }
  CHECK(run({"agnets"}).status == 2);
  CHECK(run({"agents", "--no-such-option"}).status == 2);
}

}  // namespace
}  // namespace drover::test
