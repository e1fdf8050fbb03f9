// The doctor, the metrics, and what the processes say.
#include <unistd.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/farm.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

TEST_CASE_FIXTURE(Farm, "the doctor names a slow disk") {
  master().stop();
  folder.write("master.slow", "");
  start_master({{"LD_PRELOAD", (build_folder() / "tests/libfaulty_disk.so").string()},
                {"FAULTY_FOLDER", fs::canonical(home()).string()}});
  add_agent("a");
  command({"run", "--", "true"});
  CHECK(command({"doctor"}) == Mentions{"disk is slow to sync"});
}

TEST_CASE_FIXTURE(Farm, "Prometheus accepts the metrics, which count what has happened") {
  add_agent("a");
  const std::string log = command({"run", "--", "seq", "1000"});
  const fs::path metrics = folder / "metrics";
  const std::string script = R"sh(curl -sf --noproxy '*' -o "$2" "$0/metrics" \
      -H "Authorization: Bearer $(cat "$1")" && promtool check metrics <"$2")sh";
  Process check({.arguments = {"/bin/sh", "-c", script, url(), (home() / "admin.token").string(),
                               metrics.string()},
                 .environment = current_environment(),
                 .output = STDERR_FILENO,
                 .errors = STDERR_FILENO});
  REQUIRE(check.wait() == 0);
  for (const std::string& line :
       Words{"log_bytes_total " + std::to_string(log.size()), "log_lag_bytes 0",
             "builds_total{result=\"success\"} 1", "agents{state=\"online\"} 1",
             "class_round_trips_total{agent=\"a\"} 0", "cache_hits_total{agent=\"a\"} 0"}) {
    CHECK(read_file(metrics) == Mentions{"\ndrover_" + line + "\n"});
  }
}

TEST_CASE("a process can write its own output as JSON, from a level up") {
  Farm farm({"--log-format", "json"});
  Program& agent = farm.add_agent("a", {"--log-level", "warning"});
  CHECK(agent.stop().errors.empty());
  std::istringstream lines(farm.master().stop().errors);
  std::string messages;
  for (std::string line; std::getline(lines, line);) {
    const Json said = Json::parse(line);
    CHECK(said.at("level") == "info");
    messages += said.at("message").get<std::string>();
  }
  CHECK(messages == Mentions{"agent a is online"});
}

}  // namespace
}  // namespace drover::test
