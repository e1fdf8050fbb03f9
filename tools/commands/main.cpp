#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "actors/agent/agent_node.hpp"
#include "tools/cli/command.hpp"

namespace {

/// Otherwise the first file to be opened would stand in for a closed stream, and be written to.
void fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (::fcntl(stream, F_GETFD) < 0) {
      ::open("/dev/null", O_RDWR);
    }
  }
}

}  // namespace

int main(int count, char** values) {
  const std::vector<std::string> words(values + std::min(count, 1), values + count);
  // Every build starts one of these, so it pays for no set-up.
  if (words.size() == 2 && words[0] == "keeper") {
    return drover::run_keeper(words[1]);
  }
  fill_closed_streams();
  std::signal(SIGPIPE, SIG_IGN);
  return drover::cli::execute(words);
}
