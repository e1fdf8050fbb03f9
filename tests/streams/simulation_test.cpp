#include "tests/streams/simulation.hpp"

#include <doctest/doctest.h>

#include <cstdlib>

namespace drover {
namespace {

std::uint64_t setting(const char* name, std::uint64_t usual) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : usual;
}

TEST_CASE("a log stays whole under any schedule of crashes, power cuts and failing calls") {
  const std::uint64_t first = setting("DROVER_SEED", 0);
  const std::uint64_t count = setting("DROVER_SCHEDULES", 2000);
  test::Simulation::Tally tally;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    if (const auto outcome = result_of([&] { test::Simulation(seed, tally).run(); }); !outcome) {
      FAIL("DROVER_SEED=" << seed << " breaks this: " << std::string(outcome.error().what()));
    }
  }
  if (count < 1000) {
    return;
  }
  for (const std::string event :
       {"reconnection", "writer crash", "master killed", "power cut", "staging wiped",
        "shipper crash", "silent loss", "agent gone", "agent power cut", "failed sync",
        "failed call", "early flush", "moved to batched", "mark", "barrier"}) {
    CHECK_MESSAGE(tally[event] >= 100, "the schedules hardly reach: " << event);
  }
}

}  // namespace
}  // namespace drover
