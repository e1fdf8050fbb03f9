#include "actors/agent/sweeper.hpp"

#include <doctest/doctest.h>

#include "actors/agent/workspaces.hpp"
#include "actors/platform/pipe_watcher.hpp"
#include "tests/support/paths.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

struct Swept {
  void use(const std::string& job, std::chrono::seconds ago) const {
    prepare_workspace(home.workspaces() / job, false);
    fs::last_write_time(home.workspaces() / job, std::time(nullptr) - ago.count());
  }

  std::string choose() {
    return sweeper.choose(sweeper.next_look(now)(), used, now).value_or("").filename().string();
  }

  void remove(const std::string& job) {
    sweeper.removal_ended(result_of([&] { remove_workspace(home.workspaces() / job); }));
  }

  test::Scratch scratch;
  const AgentSettings settings{.min_free_disk = 0, .workspace_age = 24h};
  const AgentHome home{scratch / "home"};
  Sweeper sweeper{home, settings};
  std::set<fs::path> used;
  Sweeper::Time now;
};

TEST_CASE_FIXTURE(Swept, "old workspaces go one at a time, and no build gets one that is going") {
  use("busy", 96h);
  use("older", 72h);
  use("old", 48h);
  use("fresh", 1h);
  used = {home.workspaces() / "busy"};
  REQUIRE(choose() == "older");
  CHECK(choose().empty());
  CHECK(sweeper.workspace_for("older", used) == home.workspaces() / "-more/older-2");
  remove("older");
  CHECK(sweeper.workspace_for("older", used).filename() == "older");
  REQUIRE(choose() == "old");
  sweeper.removal_ended(Error(Error::Kind::unavailable, "this test says so"));
  CHECK(choose().empty());

  used.clear();
  CHECK(choose().empty());
  now += 1h;
  CHECK(choose() == "busy");
}

TEST_CASE_FIXTURE(Swept, "fresh workspaces go too, but only while the disk is in trouble") {
  use("first", 2h);
  use("second", 1h);
  CHECK(choose().empty());
  fs::remove(scratch / "home/builds");
  scratch.write("home/builds", "");
  REQUIRE(choose() == "first");
  remove("first");
  fs::remove(scratch / "home/builds");
  CHECK(choose().empty());
}

TEST_CASE("a starting agent drops the record of an attempt whose keeper never began") {
  const test::Scratch scratch;
  const AgentHome home(scratch / "home");
  const BuildFolder folder = home.build(AttemptId{7});
  fs::create_directories(folder.path());
  folder.write_plan({{AttemptId{7}, {"job", 1}}});
  Fd keepers_end;
  std::size_t held = 1;
  SUBCASE("no keeper") { held = 0; }
  SUBCASE("one that is just starting") { keepers_end = open_named_pipe(folder.wake(), O_RDWR); }
  SUBCASE("one that has begun") { fs::create_directory(folder.spool()); }
  CHECK(home.holdings().attempts.size() == held);
}

}  // namespace
}  // namespace drover
