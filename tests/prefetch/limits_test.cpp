// How much of what is known about a build's dependencies is used.
#include <doctest/doctest.h>

#include "actors/prefetch/maven/pom.hpp"
#include "actors/prefetch/maven/recorded_sets.hpp"
#include "tests/support/paths.hpp"

namespace drover::prefetch_limits {
namespace {

TEST_CASE("a recorded set has a build's first 15,000 files") {
  const test::Scratch scratch;
  RecordedSet used;
  for (int number = 1; number <= 15'001; ++number) {
    used.push_back({std::to_string(number)});
  }
  RecordedSets sets(scratch.path());
  sets.learn("job", {"central"}, used);
  const RecordedSet kept = sets.find("job", {"central"});
  REQUIRE(kept.size() == 15'000);
  CHECK(kept.back().path == "15000");
}

TEST_CASE("a POM of more than 2 MiB gives no hints") {
  std::string text = "<project><artifactId>a</artifactId></project>";
  text.resize(2 * mebibyte, ' ');
  CHECK(parse_pom(text).has_value());
  CHECK_FALSE(parse_pom(text + ' ').has_value());
}

}  // namespace
}  // namespace drover::prefetch_limits
