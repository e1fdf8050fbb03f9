// What commands read from standard input, in a way that Ctrl-C can interrupt.
#pragma once

#include <termios.h>

#include <string>

namespace drover::cli {

/// Waits for more input, and appends it to `text`. False at the end. A failure throws, so that a
/// part is never taken for the whole.
bool read_more_input(std::string& text);

/// One line from a terminal, without its end. Empty at the end of the input.
std::string read_reply();
/// Asks, and takes all but a yes for a no.
bool is_confirmed(const std::string& question);

/// Keeps a terminal from showing what is typed, for as long as it lives.
class Unechoed {
 public:
  Unechoed();
  Unechoed(const Unechoed&) = delete;
  Unechoed& operator=(const Unechoed&) = delete;
  ~Unechoed();

 private:
  termios usual_{};
};

}  // namespace drover::cli
