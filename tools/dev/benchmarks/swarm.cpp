// Many real agents in one process, each with its own home, key, actors and TLS connection. They run
// until the process is killed.
//
//   swarm URL TOKEN_FILE FOLDER FIRST COUNT

#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>
#include <list>
#include <string>
#include <vector>

#include "actors/agent/agent_node.hpp"
#include "actors/platform/process.hpp"
#include "tools/cli/homes.hpp"
#include "tools/commands/processes/enrolment.hpp"

namespace drover::cli {
namespace {

/// Since 6.17, Linux gives a process a few slots for each core, which thousands of threads
/// overfill.
void widen_futex_table() {
  constexpr int futex_hash = 78;
  constexpr unsigned long set_slots = 1;
  ::prctl(futex_hash, set_slots, 16384UL, 0UL, 0UL);
}

void run_swarm(const std::vector<std::string>& words) {
  widen_futex_table();
  raise_open_file_limit();
  const Whereabouts master{http::Url::parse(words.at(1)), read_token_file(words.at(2))};
  const auto enrol = [&](const std::string& name, const std::string& request) {
    return enrol_with(master, name, request, false);
  };
  std::list<AgentNode> agents;
  for (auto number = std::stoul(words.at(4)); agents.size() < std::stoul(words.at(5)); ++number) {
    AgentSettings settings;
    settings.name = "a" + std::to_string(number);
    settings.home = fs::path(words.at(3)) / settings.name;
    settings.program = fs::path(words.at(0)).parent_path() / "drover";
    agents.emplace_back(
        settings, enrol, [](const Result<Done>&) {}, nullptr, signpost_at(master.url));
  }
  while (true) {
    ::pause();
  }
}

}  // namespace
}  // namespace drover::cli

int main(int count, char** values) {
  const auto ran = drover::result_of([&] { drover::cli::run_swarm({values, values + count}); });
  std::fprintf(stderr, "swarm: %s\n", ran.error().what());
  return 1;
}
