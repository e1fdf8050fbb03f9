// How much a mirror holds in memory for its upstream.
#include <doctest/doctest.h>

#include "actors/master/mirrors/mirror_actors.hpp"
#include "actors/master/mirrors/missing_files.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/test_node.hpp"

namespace drover::mirror_limits {
namespace {

using namespace std::chrono_literals;

TEST_CASE("the 100,001st file to wait for upstream fails, but one that waits may be asked for") {
  const test::Scratch scratch;
  test::TestNode master;
  const MirrorActor mirror = spawn_mirror(master.root(), {.name = "m", .folder = scratch / "m"});
  master.run();
  master.syncs.held = true;  // So no download begins.
  const auto find = [&](const std::string& path) {
    return master.request<Result<FoundFile>>(mirror, FindFile{path});
  };
  for (int number = 1; number < 100'000; ++number) {
    master.send(mirror, FindFile{"g/" + std::to_string(number)});
  }
  CHECK_FALSE(find("g/last")->has_value());
  CHECK(std::string(find("g/extra")->value().error().what()) ==
        "mirror m cannot fetch g/extra: too many files wait for upstream");
  CHECK_FALSE(find("g/last")->has_value());
}

TEST_CASE("a file counts as missing for 5 s, and only for builds that had begun") {
  const MissingFiles::Time asked{1h};
  MissingFiles missing;
  missing.add("a", asked);
  CHECK(missing.contains("a", asked - 1ms, asked + 4999ms));
  CHECK_FALSE(missing.contains("a", asked - 1ms, asked + 5s));
  CHECK_FALSE(missing.contains("a", asked + 1ms, asked + 1s));
}

TEST_CASE("the 100,001st missing file makes a mirror forget the others") {
  const MissingFiles::Time asked{1h};
  MissingFiles missing;
  for (int number = 1; number <= 100'000; ++number) {
    missing.add(std::to_string(number), asked);
  }
  CHECK(missing.contains("1", {}, asked));
  missing.add("extra", asked);
  CHECK_FALSE(missing.contains("1", {}, asked));
  CHECK(missing.contains("extra", {}, asked));
}

}  // namespace
}  // namespace drover::mirror_limits
