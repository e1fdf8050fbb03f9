// A program with a pseudo-terminal of its own, and a test at the keyboard.
#pragma once

#include "actors/platform/process.hpp"

namespace drover::test {

class Terminal {
 public:
  /// The terminal takes the place of the command's streams.
  explicit Terminal(Command command);

  /// Waits for a text that comes after the last one awaited, and returns what was shown between.
  std::string type(const std::string& keys, const std::string& awaited);
  /// Whether the program takes each key as it comes, as a line editor does.
  bool is_raw() const;
  /// Fails the test if the program doesn't end.
  int wait();

 private:
  File keyboard_{"/dev/ptmx", O_RDWR | O_NOCTTY | O_NONBLOCK};
  std::optional<Process> process_;
  std::string unread_;
};

}  // namespace drover::test
