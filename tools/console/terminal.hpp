// The size of a terminal.
#pragma once

#include <sys/ioctl.h>

#include <cstddef>

namespace drover::console {

struct TerminalSize {
  std::size_t rows = 24;
  std::size_t columns = 80;
};

/// The customary size if the terminal doesn't know its own.
inline TerminalSize size_of_terminal(int fd) {
  winsize size{};
  const bool knows = ::ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_row > 0 && size.ws_col > 0;
  return knows ? TerminalSize{size.ws_row, size.ws_col} : TerminalSize{};
}

}  // namespace drover::console
