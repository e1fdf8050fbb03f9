#include "tools/cli/input.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>

#include "actors/platform/file.hpp"
#include "tools/cli/output.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::cli {

bool read_more_input(std::string& text) {
  wait_until_ready(STDIN_FILENO, POLLIN);
  std::array<char, 4096> block{};
  const ssize_t count = ::read(STDIN_FILENO, block.data(), block.size());
  if (count < 0) {
    throw_errno("can't read standard input");
  }
  text.append(block.data(), static_cast<std::size_t>(count));
  return count > 0;
}

std::string read_reply() {
  std::string line;
  while (!line.ends_with('\n') && read_more_input(line)) {
  }
  return line.ends_with('\n') ? line.substr(0, line.size() - 1) : "";
}

bool is_confirmed(const std::string& question) {
  say(question + " [y/N]");
  const std::string reply = read_reply();
  return reply == "y" || reply == "Y" || reply == "yes";
}

Unechoed::Unechoed() {
  ::tcgetattr(STDIN_FILENO, &usual_);
  termios quiet = usual_;
  quiet.c_lflag &= ~tcflag_t{ECHO};
  ::tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
}

Unechoed::~Unechoed() { ::tcsetattr(STDIN_FILENO, TCSANOW, &usual_); }

}  // namespace drover::cli
