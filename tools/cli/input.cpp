#include "tools/cli/input.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>

#include "actors/platform/file.hpp"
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

Unechoed::Unechoed() {
  ::tcgetattr(STDIN_FILENO, &usual_);
  termios quiet = usual_;
  quiet.c_lflag &= ~tcflag_t{ECHO};
  ::tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
}

Unechoed::~Unechoed() { ::tcsetattr(STDIN_FILENO, TCSANOW, &usual_); }

}  // namespace drover::cli
