// How much of a program an agent will fetch.
#include <doctest/doctest.h>

#include "actors/node/errands/bundle.hpp"
#include "tests/support/refusal.hpp"

namespace drover::bundle_limits {
namespace {

std::string refusal_of(const std::vector<std::uint64_t>& sizes) {
  BundleManifest manifest{"x86_64", "1.0"};
  for (const std::uint64_t size : sizes) {
    manifest.files.push_back({"lib" + std::to_string(manifest.files.size()), size, {}});
  }
  return test::refusal([&] { BundleManifest::parse(manifest.text()); });
}

TEST_CASE("a program may have 256 files and 4 GiB") {
  std::vector<std::uint64_t> sizes(256, 16 * mebibyte);
  CHECK(refusal_of(sizes) == "accepted");
  SUBCASE("one file more") { sizes.push_back(0); }
  SUBCASE("one byte more") { ++sizes.back(); }
  SUBCASE("a sum that overflows") { sizes.back() = UINT64_MAX; }
  CHECK(refusal_of(sizes) == test::Mentions{"too large"});
}

}  // namespace
}  // namespace drover::bundle_limits
