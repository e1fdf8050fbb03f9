// The program as users run it.
#include <doctest/doctest.h>
#include <fmt/core.h>
#include <poll.h>

#include <atomic>
#include <csignal>

#include "actors/node/token.hpp"
#include "actors/platform/hash.hpp"
#include "actors/platform/process.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/paths.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/remote.hpp"
#include "tools/cli/stamped_lines.hpp"
#include "tools/console/words.hpp"
#include "tools/http/interrupts.hpp"
#include "tools/http/server.hpp"
#include "tools/http/socket.hpp"

using namespace drover;
using test::eventually;

namespace {

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

/// A user with an empty home and nothing configured.
struct User {
  User() { fs::create_directory(home / "tmp"); }
  test::Scratch home;
};

/// One run of drover, whose arguments are written as in a shell.
class Drover {
 public:
  Drover(const User& user, const std::string& line, const std::string& input = "", int output = -1)
      : input_(user.home.write(random_hex(8), input), O_RDONLY),
        output_(user.home / random_hex(8), O_WRONLY | O_CREAT),
        errors_(user.home / random_hex(8), O_WRONLY | O_CREAT),
        process_({.arguments = console::split_words("drover " + line),
                  .environment = {{"HOME", user.home.path().string()},
                                  {"TMPDIR", (user.home / "tmp").string()},
                                  {"PATH", "/usr/bin:/bin"}},
                  .folder = user.home.path(),
                  .input = input_.fd(),
                  .output = output < 0 ? output_.fd() : output,
                  .errors = errors_.fd(),
                  .program = test::drover_program()}) {}

  int status() {
    REQUIRE(eventually([&] { return process_.poll().has_value(); }));
    return process_.wait();
  }
  std::string output() const { return read_file(output_.path()); }
  std::string errors() const { return read_file(errors_.path()); }
  /// The output of a run that must succeed.
  std::string result() {
    const int ended_with = status();
    REQUIRE_MESSAGE(ended_with == 0, errors());
    return output();
  }
  void signal(int number) const { process_.signal(number); }

 private:
  File input_;
  File output_;
  File errors_;
  Process process_;
};

void check_refusal(const User& user, const std::string& line, int status, const std::string& clue) {
  Drover drover(user, line);
  const int ended_with = drover.status();
  INFO(line, ": ", drover.errors());
  CHECK(ended_with == status);
  CHECK(has(drover.errors(), clue));
  CHECK(std::ranges::count(drover.errors(), '\n') == 1);
  CHECK(drover.output().empty());
}

std::string free_address() { return http::Listener::open({"127.0.0.1", 0}).address.text(); }

/// In the user's default home.
struct Master : Drover {
  Master(const User& user, const std::string& options)
      : Drover(user, "master --staging staging " + options) {
    REQUIRE(eventually([&] { return has(errors(), "serving http"); }));
  }
};

}  // namespace

TEST_CASE("every command has help with an example") {
  const User user;
  for (const cli::Command& command : cli::command_table()) {
    INFO(command.name);
    CHECK(has(command.example, "drover " + command.name));
    CHECK(has(Drover(user, command.name + " --help").result(), command.example));
  }
  CHECK_FALSE(has(Drover(user, "--help").result(), "keeper"));
}

TEST_CASE("the manual names every command and option") {
  const std::string manual = read_file(test::source_folder() / "docs/commands.md") +
                             read_file(test::source_folder() / "docs/settings.md");
  for (const cli::Command& command : cli::command_table()) {
    CHECK_MESSAGE(has(manual, command.name), command.name);
    for (const cli::Parameter& parameter : command.parameters) {
      const std::string name = parameter.name.substr(parameter.name.find(',') + 1);
      CHECK_MESSAGE((!name.starts_with('-') || has(manual, name)), name);
    }
  }
}

TEST_CASE("a mistake gets one sentence and its exit status") {
  const User user;
  user.home.write("token", "wrong");
  user.home.write("java.json", R"({"steps": [{"java": {"classpath": ["no.jar"], "main": "A"}}]})");
  check_refusal(user, "", 2, "name a command");
  check_refusal(user, "agnets", 2, "did you mean \"agents\"");
  check_refusal(user, "help agnets", 2, "did you mean \"agents\"");
  check_refusal(user, "jobs --jsno", 2, R"(no option "--jsno"; did you mean "--json"?)");
  check_refusal(user, "--json jobs", 2, "--json goes after the command");
  check_refusal(user, "jobs --json=1", 2, "--json takes no value");
  check_refusal(user, "builds --limit", 2, "--limit needs a value");
  check_refusal(user, "status --home ''", 2, "--home: a path can't be empty");
  check_refusal(user, "artifacts a --into ''", 2, "--into: a path can't be empty");
  check_refusal(user, "backup ''", 2, "FILE: a path can't be empty");
  check_refusal(user, "logs a#3", 2, "as in `a 3`");
  check_refusal(user, "run echo hello", 125, "put -- before a command");
  check_refusal(user, "show", 2, "JOB is required");
  check_refusal(user, "show a first", 2, "N must be a whole number");
  check_refusal(user, "master --log-policy stagd", 2, "did you mean \"staged\"");
  check_refusal(user, "agent --executors 0", 2, "--executors");
  check_refusal(user, "agent --executors 1001", 2, "1 to 1000 executors");
  check_refusal(user, "agent --workspace-age soon", 2, "--workspace-age: ");
  check_refusal(user, "master --history-limit much", 2, "--history-limit: ");
  check_refusal(user, "run --token-file token -- true", 125, "--url");
  check_refusal(user, "agent --workspace-age 14d", 2, "--master");
  check_refusal(user, "agent", 2, "--master");
  check_refusal(user, "agents", 1, "there is no master");
  check_refusal(user, "agents --home nowhere", 1, "no master is running in nowhere");
  check_refusal(user, "agents --token-file token --url http://" + free_address(), 1, "can't reach");
  check_refusal(user, "run", 125, "name one thing");
  check_refusal(user, "run -p A -- true", 125, "NAME=VALUE");
  check_refusal(user, "run absent.json", 125, "absent.json");
  check_refusal(user, "run java.json", 125, "no.jar");
  check_refusal(user, "run --detach -- true", 125, "there is no master");

  const auto busy = http::Listener::open({"127.0.0.1", 0});
  check_refusal(user, "master --cluster 127.0.0.1:0 --http " + busy.address.text(), 1, "in use");
}

TEST_CASE("jobs check needs no master, and fails if any file is wrong") {
  const User user;
  user.home.write("good.yml", "steps:\r\n  - sh: |\r\n      echo one\r\n      echo two\r\n");
  user.home.write("bad.yaml", "steps:\n  - sh: make\ntimeuot: 1m\n");
  CHECK(Drover(user, "jobs check good.yml").result() == "good.yml: the job good is valid\n");
  check_refusal(user, "jobs check bad.yaml", 1, "bad.yaml:3: unknown key");
  CHECK(has(Drover(user, "run good.yml").result(), "\none\ntwo\n"));
  CHECK(Drover(user, "jobs schema").result() ==
        read_file(test::source_folder() / "config/job.schema.json"));
}

TEST_CASE("two files can't define one job in different ways") {
  const User user;
  user.home.write("a.yml", "steps: [sh: one]");
  user.home.write("b.yml", "{name: a, steps: [sh: two]}");
  check_refusal(user, "jobs add a.yml b.yml", 1, "a.yml and b.yml both define the job a");
  CHECK(Drover(user, "jobs check a.yml b.yml").status() == 1);
  CHECK(Drover(user, "jobs check a.yml ./a.yml").status() == 0);
}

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

TEST_CASE("a table has the newest 50, and says so only if there are more") {
  const User user;
  const Master master(user, "--http 127.0.0.1:0 --cluster 127.0.0.1:0");
  std::string fifty;
  for (int count = 0; count < 50; ++count) {
    fifty += "run -d -- true\n";
  }
  Drover(user, "console", fifty).result();
  Drover all(user, "builds --state queued");
  CHECK(std::ranges::count(all.result(), '\n') == 1 + 50);
  CHECK(all.errors().empty());

  Drover(user, "run -d -- true").result();
  for (const char* listing : {"builds", "audit"}) {
    Drover newest(user, listing);
    CHECK(std::ranges::count(newest.result(), '\n') == 1 + 50);
    CHECK(has(newest.errors(), "the newest 50"));
  }
  CHECK(std::ranges::count(Drover(user, "builds --limit 60").result(), '\n') == 1 + 51);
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

TEST_CASE("commands and the console manage a master in the default home") {
  const User user;
  const std::string address = free_address();
  const std::string ports = "--cluster 127.0.0.1:0 --http " + address;
  Master master(user, ports + " --local-agents 1");
  check_refusal(user, "master " + ports, 1, "another master");
  user.home.write("token", "wrong");
  check_refusal(user, "agents --token-file token --url http://" + address, 1, "accept this token");

  // A job may have a command's name.
  user.home.write("jobs.json", R"({"parameters": {"A": "1"}, "steps": [{"sh": "echo \"<$A>\""}]})");
  Drover(user, "jobs add jobs.json").result();
  CHECK(has(Drover(user, "run -p 'A=[x, y]=z' jobs").result(), "<[x, y]=z>\n"));
  const std::string log = Drover(user, "logs jobs").result();
  CHECK(Drover(user, "logs jobs 1 --from 5 --follow").result() == log.substr(5));

  Drover console(user, "console",
                 "queue pause\nrun jobs --detach\nqueue\nmaster\n# nothing\ncancel jobs 2\nbuilds\n"
                 "show jobs 1\njobs show jobs\nagents drain local-1\nagents\ntokens\nstatus\n"
                 "actors\ninspect master/scheduler\nexit\njobs remove jobs");
  CHECK(console.status() == 1);
  CHECK(has(console.errors(), "there is no command \"master\""));
  for (const char* part : {"jobs 2\n", "cancelled", "A=[x, y]=z", "echo \"<$A>\"", "draining",
                           "admin", "paused", "─ master/scheduler", "slowest handler"}) {
    CHECK_MESSAGE(has(console.output(), part), std::string(part), console.errors());
  }
  CHECK(has(Drover(user, "jobs --json").result(), "\"jobs\""));
  Drover nobody(user, "actors --node nobody");
  nobody.result();
  CHECK(has(nobody.errors(), "no node \"nobody\""));

  master.signal(SIGTERM);
  CHECK(master.status() == 0);
  CHECK_FALSE(fs::exists(user.home / ".local/state/drover/master/endpoints.json"));
  check_refusal(user, "run -- true", 125, "no master is running in");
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

TEST_CASE("a stamped follower finds a master that restarts on another port, in mid-line") {
  const User user;
  const std::string options = "--http 127.0.0.1:0 --cluster 127.0.0.1:0 --local-agents 1";
  std::optional<Master> master(std::in_place, user, options);
  Drover(user, fmt::format("run -d -- sh -c 'seq 3; printf $((6 * 7))-; for i in $(seq 1200); do "
                           "[ -e {} ] && break; sleep 0.1; done; echo rest; echo last'",
                           (user.home / "gate").string()))
      .result();
  Drover follower(user, "logs adhoc --follow --timestamps --from 30");
  REQUIRE(eventually([&] { return has(follower.output(), "] 42-"); }));
  master.reset();
  user.home.write("gate", "");
  master.emplace(user, options);
  const std::string followed = follower.result();
  CHECK(has(followed, "] 42-rest\n[00:"));
  CHECK(followed == Drover(user, "logs adhoc --timestamps --from 30").result());

  const std::string tail = Drover(user, "logs adhoc --tail 2").result();
  CHECK(std::ranges::count(tail, '\n') == 2);
  CHECK(Drover(user, "logs adhoc").result().ends_with(tail));
  const std::string stamped = Drover(user, "logs adhoc --tail 2 --timestamps").result();
  CHECK(stamped.size() == tail.size() + 2 * std::string("[00:00:00.000] ").size());
  CHECK(followed.ends_with(stamped));
}

TEST_CASE("a stamped log reads the same wherever its response is cut") {
  const std::string log = "a b\n\n[c] d";
  const auto response_from = [&](std::size_t offset) {
    std::string response = "[1] ";
    for (const char byte : log.substr(offset)) {
      response += byte == '\n' ? "\n[1] " : std::string(1, byte);
    }
    return response;
  };
  const std::string whole = response_from(0);
  for (std::size_t cut = 0; cut <= whole.size(); ++cut) {
    cli::StampedLines lines;
    const auto first = lines.take(whole.substr(0, cut));
    lines.begin_response();
    CHECK(first.text + lines.take(response_from(first.log_bytes)).text == whole);
  }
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
  router.add({{"POST", "/api/v1/jobs/a/builds", Role::user, http::Lane::change,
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

TEST_CASE("a cluster address on loopback is of no use to an agent elsewhere") {
  const auto check = [](const char* url, const char* cluster) {
    cli::check_cluster_in_reach(http::Url::parse(url), Address::parse(cluster));
  };
  CHECK_THROWS_WITH(check("https://ci.invalid", "127.0.0.1:7381"),
                    doctest::Contains("--cluster :7381, or give this agent --connect"));
  CHECK_NOTHROW(check("https://ci.invalid", ":7381"));
  CHECK_NOTHROW(check("http://127.0.0.1", "127.0.0.1:7381"));
}
