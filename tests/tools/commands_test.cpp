// Help, refusals, and the commands that manage a farm.
#include <doctest/doctest.h>

#include <csignal>

#include "tests/tools/user.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/remote.hpp"

namespace drover::test {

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
  check_refusal(user, "agents drain -- a -b", 2, R"("-b" is one word too many)");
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

TEST_CASE("a cluster address on loopback is of no use to an agent elsewhere") {
  const auto check = [](const char* url, const char* cluster) {
    cli::check_cluster_in_reach(http::Url::parse(url), Address::parse(cluster));
  };
  CHECK_THROWS_WITH(check("https://ci.invalid", "127.0.0.1:7381"),
                    doctest::Contains("--cluster :7381, or give this agent --connect"));
  CHECK_NOTHROW(check("https://ci.invalid", ":7381"));
  CHECK_NOTHROW(check("http://127.0.0.1", "127.0.0.1:7381"));
}

}  // namespace drover::test
