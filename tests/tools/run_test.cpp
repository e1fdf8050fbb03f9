// `drover run`: submitting, following, and what signals and restarts do to it.
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <poll.h>

#include <atomic>
#include <csignal>

#include "actors/node/tls/token.hpp"
#include "tests/tools/user.hpp"
#include "tools/http/client/interrupts.hpp"
#include "tools/http/server/server.hpp"

namespace drover::test {

TEST_CASE("run follows a lost build and names its retry, which only a real master makes") {
  const User user;
  // A step's parent is its keeper.
  user.home.write("a.yml", R"({retry: {lost: 1},
    steps: [sh: 'if [ $BUILD_NUMBER = 1 ]; then kill -KILL $PPID; fi']})");
  Drover alone(user, "run a.yml");
  CHECK(alone.status() == 125);
  CHECK(has(alone.errors(), "a#1 did not succeed"));
  CHECK_FALSE(has(alone.errors(), "repeats it"));

  const Master master(user, "--http 127.0.0.1:0 --cluster 127.0.0.1:0 --local-agents 1");
  Drover run(user, "run a.yml");
  CHECK(run.status() == 125);
  CHECK(has(run.errors(), "build 2 repeats it"));
  CHECK(run.output() == Drover(user, "logs a 1").result());
  CHECK(has(Drover(user, "logs a 2 --follow").result(), "Finished: success"));
}

TEST_CASE("with no master, run brings its own, passes words on as they are, and leaves nothing") {
  const User user;
  Drover run(user,
             R"(run --labels nobody -- sh -c 'printf "<%s>" "$@"; exit 3' - 'a b' '$X' --help)");
  CHECK(run.status() == 3);
  CHECK(has(run.output(), "<a b><$X><--help>"));
  CHECK(has(run.errors(), "ignores the labels \"nobody\""));
  CHECK(fs::is_empty(user.home / "tmp"));
}

TEST_CASE("Ctrl-C cancels the build and follows it to its end") {
  const User user;
  user.home.write("a.json", R"({"steps": [{"sh": "echo $((6 * 7))!; sleep 600"}],
                                "finally": [{"sh": "echo after-$BUILD_RESULT"}]})");
  Drover run(user, "run a.json");
  REQUIRE(eventually([&] { return has(run.output(), "42!"); }));
  run.signal(SIGINT);
  CHECK(run.status() == 130);
  CHECK(has(run.output(), "after-cancelled"));
}

TEST_CASE("a closed pipe ends an embedded run quietly, and its build too") {
  const User user;
  Pipe pipe = make_pipe();
  const fs::path pid_file = user.home / "pid";
  Drover run(user, fmt::format("run -- sh -c 'echo $$ > {}; exec yes'", pid_file.string()), "",
             pipe.write.get());
  REQUIRE(eventually([&] { return has(read_file_if_exists(pid_file).value_or(""), "\n"); }));
  pipe.read.reset();
  CHECK(run.status() == 125);
  CHECK(run.errors().empty());
  CHECK(fs::is_empty(user.home / "tmp"));
  const std::string program = fmt::format("/proc/{}/exe", std::stoi(read_file(pid_file)));
  CHECK(eventually([&] { return ::access(program.c_str(), F_OK) != 0; }));
}

TEST_CASE("an agent waits for its master, and run rides out that master's restart") {
  const User user;
  const std::string address = free_address();
  const std::string ports = fmt::format("--http {} --cluster {}", address, free_address());
  std::optional<Master> master(std::in_place, user, ports);
  user.home.write("join", Drover(user, "tokens create --role agent").result());
  master.reset();

  Drover agent(user, "agent --name a --token-file join --master http://" + address);
  REQUIRE(eventually([&] { return has(agent.errors(), "can't reach"); }));
  master.emplace(user, ports);

  const fs::path gate = user.home / "gate";
  Drover run(user,
             fmt::format("run -- sh -c 'seq 50000; for i in $(seq 1200); do [ -e {} ] && break; "
                         "sleep 0.1; done; seq 50001 99999'",
                         gate.string()));
  REQUIRE(eventually([&] { return has(run.output(), "\n50000\n"); }));
  master.reset();
  user.home.write("gate", "");
  master.emplace(user, ports);
  const std::string followed = run.result();
  CHECK(has(followed, "\n99999\n"));
  CHECK((followed == Drover(user, "logs adhoc").result()));
  CHECK(agent.errors().find("can't reach") == agent.errors().rfind("can't reach the master at"));

  agent.signal(SIGINT);
  CHECK(agent.status() == 0);
}

TEST_CASE("a piped console reads its token once, and a signal during run stops it") {
  const User user;
  const Master master(user, "--http 127.0.0.1:0 --cluster 127.0.0.1:0 --local-agents 1");
  const fs::path token =
      user.home.write("token", Drover(user, "tokens create --role admin").result());
  Drover console(user, "console --token-file token",
                 fmt::format("run -- rm {}\nrun -- sh -c 'echo $((6 * 7))!; sleep 600'\n"
                             "run -d -- true\n",
                             token.string()));
  REQUIRE(eventually([&] { return has(console.output(), "42!"); }));
  console.signal(SIGTERM);
  CHECK(console.status() == 130);
  CHECK(has(Drover(user, "show adhoc 2").result(), "cancelled"));
  CHECK(Drover(user, "show adhoc 3").status() == 1);
}

TEST_CASE("run repeats a submission under the same key after a 503") {
  const User user;
  user.home.write("token", "any");
  std::atomic<int> tries = 0;
  std::array<std::string, 2> keys;
  http::Router router([](const std::string&) { return TokenRecord{"a", Role::admin}; });
  router.add({{"POST", "/api/v1/jobs/a/builds", Role::user, http::Threads::change,
               [&](const http::Request& request) {
                 keys.at(tries == 0 ? 0 : 1) = request.headers.at("Idempotency-Key");
                 if (++tries == 1) {
                   throw Error(Error::Kind::unavailable, "the disk is slow");
                 }
                 return http::Response{.status = 201, .body = R"({"job": "a", "number": 7})"};
               }}});
  auto listener = http::Listener::open({"127.0.0.1", 0});
  const std::string url = "http://" + listener.address.text();
  const http::Server server(std::move(listener), std::move(router), nullptr, {});
  Drover run(user, "run a -d --token-file token --url " + url);
  CHECK(run.result() == "a 7\n");
  CHECK(has(run.errors(), "the disk is slow"));
  REQUIRE(tries == 2);
  CHECK(keys[0] == keys[1]);
}

TEST_CASE("Ctrl-C before the submission is sent ends run at once") {
  const User user;
  user.home.write("token", make_token(Digest{}));
  const auto mute = http::Listener::open({"127.0.0.1", 0});  // It never shakes hands.
  Drover run(user, "run a --token-file token --url https://" + mute.address.text());
  REQUIRE(wait_until_ready(mute.socket.get(), POLLIN, std::chrono::minutes(1)));
  run.signal(SIGINT);
  CHECK(run.status() == 130);
  CHECK(run.errors().empty());
}

TEST_CASE("an ignored SIGHUP stays ignored") {
  const auto previous = std::signal(SIGHUP, SIG_IGN);
  {
    const CatchSignals signals({SIGHUP});
    std::raise(SIGHUP);
    CHECK_NOTHROW(pause_for({}));
  }
  std::signal(SIGHUP, previous);
}

}  // namespace drover::test
