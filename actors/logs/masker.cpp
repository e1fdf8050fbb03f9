#include "actors/logs/masker.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

namespace drover {
namespace {

constexpr std::string_view mask = "****";
/// A shorter line, such as a closing brace, would mask more than it protects.
constexpr std::size_t shortest_masked_line = 12;

std::string trimmed(const std::string& text) {
  constexpr auto blanks = " \t\r\n";
  const auto first = text.find_first_not_of(blanks);
  return first == std::string::npos ? ""
                                    : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

}  // namespace

Masker::Masker(const std::map<std::string, std::string>& secrets) {
  for (const auto& [name, secret] : secrets) {
    patterns_.push_back(trimmed(secret));
    std::istringstream lines(secret);
    for (std::string line; std::getline(lines, line);) {
      if (line = trimmed(line); line.size() >= shortest_masked_line) {
        patterns_.push_back(line);
      }
    }
  }
  std::erase(patterns_, "");
  std::ranges::sort(patterns_);
  patterns_.erase(std::unique(patterns_.begin(), patterns_.end()), patterns_.end());
}

std::string_view Masker::pass(std::string_view bytes) {
  if (patterns_.empty()) {
    return bytes;
  }
  held_ += bytes;
  return release(held_.size() - length_of_open_ending());
}

std::string_view Masker::flush() {
  const bool is_telling = held_.size() >= shortest_masked_line;
  const std::string_view cut_secret = in_mask_ ? "" : mask;
  const std::string_view rest = release(held_.size());
  in_mask_ = false;
  return is_telling ? cut_secret : rest;
}

std::size_t Masker::length_of_open_ending() const {
  const std::string_view text = held_;
  std::size_t longest = 0;
  for (const std::string& pattern : patterns_) {
    std::size_t at = text.size() - std::min(text.size(), pattern.size() - 1);
    while ((at = text.find(pattern.front(), at)) != std::string_view::npos &&
           !pattern.starts_with(text.substr(at))) {
      ++at;
    }
    longest = std::max(longest, text.size() - std::min(at, text.size()));
  }
  return longest;
}

std::string_view Masker::release(std::size_t count) {
  std::vector<std::pair<std::size_t, std::size_t>> matches;
  for (const std::string& pattern : patterns_) {
    for (auto at = held_.find(pattern); at < count; at = held_.find(pattern, at + 1)) {
      matches.emplace_back(at, at + pattern.size());
    }
  }
  std::ranges::sort(matches);

  shown_.clear();
  std::size_t done = covered_;
  const auto show_up_to = [&](std::size_t end) {
    if (end > done) {
      shown_.append(held_, done, end - done);
      done = end;
      in_mask_ = false;
    }
  };
  for (const auto& [begin, end] : matches) {
    show_up_to(begin);
    shown_ += std::exchange(in_mask_, true) ? "" : mask;
    done = std::max(done, end);
  }
  show_up_to(count);
  covered_ = done - count;
  held_.erase(0, count);
  return shown_;
}

}  // namespace drover
