#include "actors/streams/logs/masker.hpp"

#include <algorithm>
#include <sstream>
#include <utility>

#include "actors/streams/logs/spellings.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

constexpr std::string_view mask = "****";
/// A shorter line, such as a closing brace, would mask more than it protects.
constexpr std::size_t shortest_masked_line = 12;

std::size_t opening_of(char first, char second) {
  return std::size_t{static_cast<unsigned char>(first)} << 8U | static_cast<unsigned char>(second);
}

std::set<std::string> patterns_of(const std::string& secret) {
  const std::string core(wording::trim(secret));
  std::set<std::string> patterns = spellings_of(core);
  patterns.merge(base64_spellings_of(secret));
  patterns.merge(base64_spellings_of(core));
  std::istringstream lines(secret);
  for (std::string line; std::getline(lines, line);) {
    if (line = std::string(wording::trim(line)); line.size() >= shortest_masked_line) {
      patterns.merge(spellings_of(line));
    }
  }
  return patterns;
}

}  // namespace

Masker::Masker(const std::map<std::string, std::string>& secrets) {
  std::set<std::string> all;
  for (const auto& [name, secret] : secrets) {
    all.merge(patterns_of(secret));
  }
  all.erase("");
  patterns_.assign(all.begin(), all.end());
  for (const std::string& pattern : patterns_) {
    longest_ = std::max(longest_, pattern.size());
    for (int next = 0; next < (pattern.size() == 1 ? 256 : 1); ++next) {
      openings_.set(
          opening_of(pattern[0], pattern.size() == 1 ? static_cast<char>(next) : pattern[1]));
    }
  }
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

std::size_t Masker::match_at(std::string_view text) const {
  // The last pattern that isn't greater either begins the text, or shows how much of it can match.
  while (!text.empty()) {
    const auto after = std::upper_bound(patterns_.begin(), patterns_.end(), text);
    if (after == patterns_.begin()) {
      break;
    }
    const std::string& pattern = *std::prev(after);
    if (text.starts_with(pattern)) {
      return pattern.size();
    }
    text = {text.begin(), std::ranges::mismatch(text, pattern).in1};
  }
  return 0;
}

std::size_t Masker::length_of_open_ending() const {
  for (std::size_t length = std::min(held_.size(), longest_ - 1); length > 0; --length) {
    const std::string_view ending = std::string_view(held_).substr(held_.size() - length);
    if (length == 1 || openings_[opening_of(ending[0], ending[1])]) {
      const auto longer = std::upper_bound(patterns_.begin(), patterns_.end(), ending);
      if (longer != patterns_.end() && longer->starts_with(ending)) {
        return length;
      }
    }
  }
  return 0;
}

std::string_view Masker::release(std::size_t count) {
  shown_.clear();
  std::size_t done = covered_;
  const auto show_up_to = [&](std::size_t end) {
    if (end > done) {
      shown_.append(held_, done, end - done);
      done = end;
      in_mask_ = false;
    }
  };
  for (std::size_t at = 0; at < count; ++at) {
    if (openings_[opening_of(held_[at], held_[at + 1])]) {
      if (const std::size_t length = match_at(std::string_view(held_).substr(at))) {
        show_up_to(at);
        shown_ += std::exchange(in_mask_, true) ? "" : mask;
        done = std::max(done, at + length);
      }
    }
  }
  show_up_to(count);
  covered_ = done - count;
  held_.erase(0, count);
  return shown_;
}

}  // namespace drover
