#include "tools/commands/run/embedded_farm.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "actors/platform/diagnostics.hpp"
#include "actors/platform/process.hpp"
#include "tools/cli/homes.hpp"
#include "tools/cli/output.hpp"

namespace drover::cli {
namespace {

MasterSettings quiet_settings(const fs::path& home, std::uint32_t executors) {
  report_from(Level::error);
  raise_open_file_limit();
  return {.home = home,
          .http = {"127.0.0.1", 0},
          .cluster = {"127.0.0.1", 0},
          .local_agents = 1,
          .local_executors = executors,
          .staging = home / "staging"};
}

/// Builds outlive their agent, but one whose home is about to go must not. Only keepers name that
/// home: this process may have other children, such as the `tee` of `> >(tee log)`.
void end_builds_in(const fs::path& home) {
  for (const pid_t keeper : descendants_of(::getpid())) {
    const auto words =
        result_of([&] { return read_file(fmt::format("/proc/{}/cmdline", keeper)); });
    if (words &&
        words.value().find(std::string("\0keeper\0", 8) + home.string()) != std::string::npos) {
      ::kill(keeper, SIGSTOP);  // So that it starts no further step.
      for (const pid_t process : descendants_of(keeper)) {
        ::kill(process, SIGKILL);
      }
      ::kill(keeper, SIGKILL);
    }
  }
}

}  // namespace

EmbeddedFarm::TemporaryHome::TemporaryHome() {
  const fs::path parent = environment_variable("TMPDIR").value_or("/tmp");
  std::string name = (parent / "drover-run-XXXXXX").string();
  if (::mkdtemp(name.data()) == nullptr) {
    throw_errno("can't make a temporary folder in " + parent.string());
  }
  path = fs::canonical(name);
}

EmbeddedFarm::TemporaryHome::~TemporaryHome() {
  const auto cleaned = result_of([this] {
    end_builds_in(path);
    remove_tree(path);
  });
  if (!cleaned) {
    say(fmt::format("{} is left behind: {}", path.string(), cleaned.error().what()));
  }
}

EmbeddedFarm::EmbeddedFarm(std::uint32_t executors)
    : master_(quiet_settings(home_.path, executors)) {}

Whereabouts EmbeddedFarm::whereabouts() const {
  return {master_.local_url(), read_token_file(home_.path / "admin.token")};
}

}  // namespace drover::cli
