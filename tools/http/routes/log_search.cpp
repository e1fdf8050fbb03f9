#include "tools/http/routes/log_search.hpp"

#include <re2/re2.h>

#include "messages/result.hpp"

namespace drover::http {
namespace {

constexpr std::size_t pattern_bytes = kibibyte;
/// A search may take this many steps for each byte.
constexpr int program_size = 5000;
/// A longer line is searched in pieces.
constexpr std::size_t line_bytes = mebibyte;
constexpr std::size_t shown_bytes = 500;

}  // namespace

LogSearch::LogSearch(const Pattern& pattern, ByteOffset from, std::size_t limit)
    : limit_(limit), reached_(from) {
  if (pattern.text.empty() || pattern.text.size() > pattern_bytes) {
    throw Error(Error::Kind::invalid,
                "a pattern needs 1 to " + std::to_string(pattern_bytes) + " bytes");
  }
  RE2::Options options(RE2::Quiet);
  options.set_never_nl(true);
  options.set_case_sensitive(!pattern.ignores_case);
  expression_ = std::make_unique<RE2>(
      "(?m)" + (pattern.is_literal ? RE2::QuoteMeta(pattern.text) : pattern.text), options);
  if (!expression_->ok()) {
    const std::string& fault = expression_->error();
    throw Error(Error::Kind::invalid,
                "the pattern is no regular expression: " + fault.substr(0, fault.find(':')));
  }
  if (expression_->ProgramSize() > program_size) {
    throw Error(Error::Kind::invalid, "the pattern would be too slow; use smaller counts in {}");
  }
}

LogSearch::~LogSearch() = default;

void LogSearch::add(std::string_view bytes, bool is_last) {
  rest_ += bytes;
  const std::size_t whole =
      is_last || rest_.size() > line_bytes ? rest_.size() : rest_.rfind('\n') + 1;
  const std::size_t searched = search(std::string_view(rest_).substr(0, whole));
  rest_.erase(0, searched);
  reached_ += searched;
}

std::size_t LogSearch::search(std::string_view lines) {
  std::size_t next = 0;
  for (re2::StringPiece found; next < lines.size() && !is_full();) {
    if (!expression_->Match({lines.data(), lines.size()}, next, lines.size(), RE2::UNANCHORED,
                            &found, 1)) {
      return lines.size();
    }
    const auto at = static_cast<std::size_t>(found.data() - lines.data());
    const std::size_t start = lines.substr(0, at).rfind('\n') + 1;
    const std::size_t end = std::min(lines.find('\n', at), lines.size());
    if (start < lines.size()) {  // Nothing after the last line end is no line.
      const std::size_t shown =
          end - start <= shown_bytes ? start : at - std::min(at - start, shown_bytes / 2);
      matches_.push_back(
          {reached_ + start, std::string(lines.substr(shown, std::min(end - shown, shown_bytes)))});
    }
    next = std::min(end + 1, lines.size());
  }
  return next;
}

}  // namespace drover::http
