#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <csignal>
#include <cstdlib>

#include "actors/platform/diagnostics.hpp"

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  ::setenv("RC_PARAMS", "seed=1", 0);  // Property tests repeat themselves unless told otherwise.
  drover::report_from(drover::Level::off);
  return doctest::Context(argc, argv).run();
}
