// The console in a real terminal and behind a pipe, and the commands that came with it.
#include <doctest/doctest.h>
#include <unistd.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"
#include "tests/support/refusal.hpp"
#include "tests/support/terminal.hpp"

using namespace drover;
using test::eventually;
using test::Farm;
using test::has;
using test::Json;

namespace {

Command console_of(const Farm& farm) {
  Environment variables = farm.admin();
  variables.insert({{"HOME", farm.folder.path().string()}, {"TERM", "xterm"}});
  return {{test::drover_program().string(), "console"}, variables, farm.folder.path()};
}

class Session : public test::Terminal {
 public:
  explicit Session(const Farm& farm) : Terminal(console_of(farm)) { await_prompt(); }

  void enter(const std::string& keys, const std::string& awaited) {
    type(keys, awaited);
    await_prompt();
  }

  int leave() {
    type("\4", "");
    const int status = wait();
    CHECK_FALSE(is_raw());
    return status;
  }

 private:
  void await_prompt() {
    type("", "drover> ");
    REQUIRE(eventually([&] { return is_raw(); }));
  }
};

}  // namespace

TEST_CASE("console: a terminal completes words, watches, and remembers lines") {
  Farm farm;
  farm.add_agent("quince");
  farm.job_file("service", R"({"steps": [{"sh": "echo built"}]})");
  fs::create_directory(farm.folder / "my jobs");
  fs::rename(farm.folder / "service.json", farm.folder / "my jobs/service.json");

  Session first(farm);
  first.type("jobs ad\tmy\t\t\n", "service.json");
  first.enter("", "\n");
  first.enter("jobs sh\tse\t--j\t\n", "echo built");
  first.enter("insp\tmaster/sche\t\n", "slowest handler");
  first.enter("actors --no\tq\t--k\tcl\t\n", "quince/class-cache");
  first.enter("agents re\t", "resume");
  first.enter("\3", "\n");
  first.enter("agents dr\t\t\n", "\n");
  CHECK(farm.agent_state("quince") == "draining");

  first.type("wat\t--every 100ms agents\n", "draining");
  farm.command({"agents", "resume", "quince"});
  first.type("", "online");
  first.enter("\3", "\n");
  first.enter("größe\n", "no command \"größe\"");
  first.enter(" private\n", "no command");
  CHECK(first.leave() == 0);

  Session second(farm);
  second.enter("\x1b[A\n", "no command \"größe\"");
  second.enter("\x12insp\n", "slowest handler");
  CHECK(second.leave() == 0);
  CHECK(fs::status(farm.folder / ".local/state/drover/console-history").permissions() ==
        (fs::owner_read | fs::owner_write));
}

TEST_CASE("console: a pipe watches, and only what changes nothing") {
  Farm farm;
  const auto piped = [&](const char* lines) { return farm.run({"console"}, farm.admin(), lines); };
  const auto twice = piped("watch --every=100ms --times 2 jobs --json\n");
  CHECK(twice.status == 0);
  CHECK(twice.output == "[]\n[]\n");
  for (const char* line : {"watch", "watch queue pause", "watch cache a evict", "watch nothing",
                           "watch tools add a /usr", "watch artifacts a --into b",
                           "watch --every 0 jobs", "watch --times", "watch -x jobs"}) {
    const auto refused = piped(line);
    CHECK_MESSAGE(refused.status == 1, refused);
    CHECK_MESSAGE(has(refused.errors, "help watch"), refused);
  }
  CHECK(has(piped("help").output, "watch [--every"));
}

TEST_CASE("console: flush makes a staged log durable, and actors picks and sorts") {
  Farm farm;
  farm.add_agent("a");
  farm.start_held_build("held", "staged");
  const Json before = farm.show("held").at("log");
  REQUIRE(before.at("durable_bytes") == 0);
  farm.command({"flush", "held", "1"});
  CHECK(farm.show("held").at("log").at("durable_bytes") >= before.at("bytes"));

  const Json writers = farm.json({"actors", "--kind", "log-writer"});
  REQUIRE(writers.size() == 1);
  CHECK(writers[0].at("state").at("syncs") == 1);
  const Json sorted = farm.json({"actors", "--sort", "messages"});
  CHECK(sorted.front().at("messages") > sorted.back().at("messages"));
  CHECK(std::is_sorted(sorted.begin(), sorted.end(), [](const Json& one, const Json& other) {
    return one.at("messages") > other.at("messages");
  }));
  CHECK(farm.result_of({"actors", "--sort", "age"}).status == 2);
  CHECK(has(farm.result_of({"actors", "--kind", "log-writr"}).errors, "\"log-writer\""));

  farm.command({"run", "held", "--detach"});
  CHECK(has(farm.result_of({"flush", "held", "2"}).errors, "still queued"));
  farm.release();
  farm.reach("finished", "held");
  CHECK(test::steps_output(farm.log("held")) == "before\nafter\n");
  CHECK(has(farm.command({"flush", "held", "1"}), "durable"));
}
