#include <doctest/doctest.h>

#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

TEST_CASE("an offline agent's name passes on with an audit entry, unless the master keeps names") {
  Farm strict({"--keep-names"});
  Farm usual;
  const auto takes_name = [](Farm& farm) {
    Program& namesake =
        farm.start({"agent", "--master", farm.url(), "--token-file", farm.join_file().string(),
                    "--name", "a", "--home", "namesake"});
    REQUIRE(eventually([&] { return namesake.has_ended() || farm.agent_state("a") == "online"; }));
    return !namesake.has_ended();
  };
  for (Farm* farm : {&strict, &usual}) {
    farm->add_agent("a").stop();
    REQUIRE(eventually([&] { return farm->agent_state("a") == "offline"; }));
  }
  CHECK(!takes_name(usual));
  REQUIRE(eventually([&] {
    std::this_thread::sleep_for(std::chrono::seconds(1));  // Each try is a process.
    return takes_name(usual);
  }));
  CHECK(usual.command({"audit"}) == Mentions{"replace"});

  CHECK(!takes_name(strict));  // Its agent has been away for longer.
  strict.command({"agents", "remove", "a"});
  CHECK(takes_name(strict));
}

}  // namespace
}  // namespace drover::test
