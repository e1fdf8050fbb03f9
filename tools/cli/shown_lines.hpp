// The last lines of a log, as a terminal would leave them: without escape sequences, with tabs as
// spaces, and with only the last state of a progress bar. It doesn't matter where pieces are cut.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>

namespace drover::cli {

class ShownLines {
 public:
  static constexpr std::size_t line_limit = 5000;
  static constexpr std::size_t line_size_limit = 4096;

  void append(std::string_view bytes);
  /// Marks a gap, and drops what is left of the line in which it ends.
  void skip(std::uint64_t bytes);

  /// The last is unfinished, and often empty.
  const std::deque<std::string>& lines() const { return lines_; }
  /// How many lines came before those.
  std::int64_t dropped() const { return dropped_; }

 private:
  enum class Within : std::uint8_t { text, escape, sequence, title, cut_line };

  void take(char byte);
  void write(char byte);
  void end_line();

  std::deque<std::string> lines_{""};
  std::int64_t dropped_ = 0;
  Within within_ = Within::text;
  bool has_returned_ = false;
};

}  // namespace drover::cli
