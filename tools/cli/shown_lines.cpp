#include "tools/cli/shown_lines.hpp"

#include <utility>

#include "config/units.hpp"

namespace drover::cli {

void ShownLines::append(std::string_view bytes) {
  for (const char byte : bytes) {
    take(byte);
  }
}

void ShownLines::skip(std::uint64_t bytes) {
  if (!lines_.back().empty()) {
    end_line();
  }
  lines_.back() = "[" + describe_size(bytes) + " left out; `drover logs` prints it all]";
  within_ = Within::cut_line;
}

void ShownLines::take(char byte) {
  if (byte == '\n') {
    end_line();
  } else if (within_ == Within::cut_line) {
    return;
  } else if (byte == '\x1b') {
    within_ = Within::escape;
  } else if (within_ == Within::text) {
    write(byte);
  } else if (within_ == Within::escape && (byte == '[' || byte == ']')) {
    within_ = byte == '[' ? Within::sequence : Within::title;
  } else if (within_ == Within::title ? byte == '\a'
                                      : byte >= (within_ == Within::escape ? '0' : '@')) {
    within_ = Within::text;
  }
}

void ShownLines::write(char byte) {
  constexpr std::size_t tab_size = 8;
  std::string& line = lines_.back();
  if (byte == '\r') {
    has_returned_ = true;
    return;
  }
  if (std::exchange(has_returned_, false)) {
    line.clear();
  }
  if (line.size() < line_size_limit) {
    line += byte == '\t' ? std::string(tab_size - line.size() % tab_size, ' ') : std::string{byte};
  }
}

void ShownLines::end_line() {
  within_ = Within::text;
  lines_.emplace_back();
  if (lines_.size() > line_limit) {
    lines_.pop_front();
    ++dropped_;
  }
}

}  // namespace drover::cli
