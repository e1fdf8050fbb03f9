#include "tools/console/words.hpp"

#include <algorithm>
#include <cctype>

#include "actors/platform/process.hpp"
#include "messages/result.hpp"

namespace drover::console {
namespace {

bool is_among(std::string_view characters, char character) {
  return characters.find(character) != std::string_view::npos;
}

constexpr std::string_view blanks = " \t\r\n";

/// Takes one word off the front of `line`.
std::string take_word(std::string_view& line) {
  std::string word;
  char quote = '\0';
  for (; !line.empty() && (quote != '\0' || !is_among(blanks, line[0])); line.remove_prefix(1)) {
    const bool escapes = line[0] == '\\' && line.size() > 1 &&
                         (quote == '\0' || (quote == '"' && is_among("\"\\$`", line[1])));
    if (escapes) {
      line.remove_prefix(1);
      word += line[0];
    } else if (quote == '\0' && is_among("'\"", line[0])) {
      quote = line[0];
    } else if (quote != '\0' && line[0] == quote) {
      quote = '\0';
    } else {
      word += line[0];
    }
  }
  if (quote != '\0') {
    throw Error(Error::Kind::invalid, std::string("the line lacks a closing ") + quote);
  }
  return word;
}

bool is_plain(const std::string& word) {
  return !word.empty() && std::ranges::all_of(word, [](char character) {
    return std::isalnum(static_cast<unsigned char>(character)) != 0 ||
           is_among("_-./:,+@", character);
  });
}

/// Bare, these would be the shell's grammar and not a program's name.
bool is_reserved(const std::string& word) {
  constexpr std::string_view reserved =
      " case coproc do done elif else esac fi for function if in select then time until while ";
  return reserved.find(" " + word + " ") != std::string_view::npos;
}

}  // namespace

std::vector<std::string> split_words(std::string_view line) {
  std::vector<std::string> words;
  while (true) {
    line.remove_prefix(std::min(line.find_first_not_of(blanks), line.size()));
    if (line.empty() || line[0] == '#') {
      return words;
    }
    words.push_back(take_word(line));
  }
}

std::string join_words(const std::vector<std::string>& words) {
  std::string line;
  for (const std::string& word : words) {
    const bool is_safe = is_plain(word) && !(line.empty() && is_reserved(word));
    line += (line.empty() ? "" : " ") + (is_safe ? word : shell_word(word));
  }
  return line;
}

}  // namespace drover::console
