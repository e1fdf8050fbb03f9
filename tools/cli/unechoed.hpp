#pragma once

#include <termios.h>
#include <unistd.h>

namespace drover::cli {

/// Keeps a terminal from showing what is typed, for as long as it lives.
class Unechoed {
 public:
  Unechoed() {
    ::tcgetattr(STDIN_FILENO, &usual_);
    termios quiet = usual_;
    quiet.c_lflag &= ~tcflag_t{ECHO};
    ::tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
  }
  ~Unechoed() { ::tcsetattr(STDIN_FILENO, TCSANOW, &usual_); }

 private:
  termios usual_{};
};

}  // namespace drover::cli
