// Joins the responses that carry one log with timestamps. Each response begins with a stamp, even
// in the middle of a line, and may be cut anywhere, even in the middle of a stamp.
#pragma once

#include <string>
#include <string_view>

namespace drover::cli {

class StampedLines {
 public:
  struct Taken {
    std::string text;           ///< What to show. No line gets two stamps, or half of one.
    std::size_t log_bytes = 0;  ///< How much of that is the log's own.
  };

  void begin_response();
  Taken take(std::string_view bytes);

 private:
  std::string stamp_;
  bool is_in_stamp_ = true;
  bool line_has_stamp_ = false;
};

}  // namespace drover::cli
