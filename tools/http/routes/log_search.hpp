// Finds the lines of a log that match, in time that is linear in its size whatever the pattern.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "messages/ids.hpp"

namespace re2 {
class RE2;
}

namespace drover::http {

class LogSearch {
 public:
  struct Pattern {
    std::string text;
    bool is_literal = false;
    bool ignores_case = false;
  };

  struct Match {
    ByteOffset line{};  ///< Where it starts.
    std::string text;   ///< Of a long line, the part around the match.
  };

  /// `from` is the start of a line. Throws Error if the pattern is wrong.
  LogSearch(const Pattern& pattern, ByteOffset from, std::size_t limit);
  ~LogSearch();

  void add(std::string_view bytes, bool is_last);

  bool is_full() const { return matches_.size() >= limit_; }
  const std::vector<Match>& matches() const { return matches_; }
  /// All before it has been searched.
  ByteOffset reached() const { return reached_; }

 private:
  /// Returns how much of the lines it has got through.
  std::size_t search(std::string_view lines);

  std::unique_ptr<re2::RE2> expression_;
  std::size_t limit_;
  ByteOffset reached_;
  std::string rest_;
  std::vector<Match> matches_;
};

}  // namespace drover::http
