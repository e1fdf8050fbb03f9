#include "actors/agent/supply_folder.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>

namespace drover {
namespace {

constexpr std::size_t line_limit = 2000;
constexpr std::array<std::string_view, 3> verdicts{"found", "missing", "failed"};

/// Takes a word and the space after it off the line.
std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find(' '));
  line.remove_prefix(std::min(word.size() + 1, line.size()));
  return word;
}

std::optional<std::uint64_t> take_number(std::string_view& line) {
  const std::string_view word = take_word(line);
  std::uint64_t number = 0;
  const auto [end, fault] = std::from_chars(word.begin(), word.end(), number);
  return fault == std::errc() && end == word.end() ? std::optional(number) : std::nullopt;
}

}  // namespace

std::string FileRequest::line() const { return fmt::format("{} {}", number, path); }

std::optional<FileRequest> FileRequest::parse(std::string_view line) {
  const auto number = take_number(line);
  return number ? std::optional(FileRequest{*number, std::string(line)}) : std::nullopt;
}

std::string FileReply::line() const {
  return fmt::format("{} {} {}", number, verdicts.at(static_cast<std::size_t>(verdict)), text);
}

std::optional<FileReply> FileReply::parse(std::string_view line) {
  const auto number = take_number(line);
  const auto* verdict = std::ranges::find(verdicts, take_word(line));
  if (!number || verdict == verdicts.end()) {
    return std::nullopt;
  }
  return FileReply{*number, static_cast<Verdict>(verdict - verdicts.begin()), std::string(line)};
}

std::vector<std::string> LineCutter::add(std::string_view bytes) {
  std::vector<std::string> lines;
  for (const char byte : bytes) {
    if (byte != '\n') {
      unfinished_.append(unfinished_.size() <= line_limit ? 1 : 0, byte);
    } else if (std::string line = std::exchange(unfinished_, {}); line.size() <= line_limit) {
      lines.push_back(std::move(line));
    }
  }
  return lines;
}

void write_line(const Fd& pipe, const std::string& line) {
  const std::string bytes = line.substr(0, std::min(line.find('\n'), line_limit)) + "\n";
  std::ignore = ::write(pipe.get(), bytes.data(), bytes.size());
}

bool fits_in_options(const fs::path& path) {
  return path.string().find_first_of(" \t\n\"'`\\$*?[]();&|<>=:%") == std::string::npos;
}

}  // namespace drover
