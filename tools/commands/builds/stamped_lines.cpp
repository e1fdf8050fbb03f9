#include "tools/commands/builds/stamped_lines.hpp"

#include "messages/result.hpp"

namespace drover::cli {

constexpr std::size_t stamp_limit = 64;

void StampedLines::begin_response() {
  stamp_.clear();
  is_in_stamp_ = true;
}

StampedLines::Taken StampedLines::take(std::string_view bytes) {
  Taken taken;
  for (const char byte : bytes) {
    if (is_in_stamp_) {
      stamp_ += byte;
      is_in_stamp_ = byte != ' ';
      if (stamp_.size() > stamp_limit) {
        throw Error(Error::Kind::invalid, "the master sent no timestamps; leave out --timestamps");
      }
      continue;
    }
    if (!line_has_stamp_) {
      taken.text += stamp_;
    }
    taken.text += byte;
    ++taken.log_bytes;
    stamp_.clear();
    is_in_stamp_ = byte == '\n';
    line_has_stamp_ = !is_in_stamp_;
  }
  return taken;
}

}  // namespace drover::cli
