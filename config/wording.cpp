#include "config/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cctype>
#include <numeric>
#include <utility>

namespace drover::wording {
namespace {

namespace utf = boost::locale::utf;

constexpr std::size_t longest_quotation = 80;
constexpr std::size_t most_choices_listed = 20;

struct Character {
  std::size_t size = 1;
  bool is_valid = false;
  bool is_printable = false;
};

Character first_character(std::string_view text) {
  const char* next = text.data();
  const utf::code_point code = utf::utf_traits<char>::decode(next, text.data() + text.size());
  if (code == utf::illegal || code == utf::incomplete) {
    return {};
  }
  const bool is_control = code < 0x20 || (code >= 0x7f && code < 0xa0);
  return {static_cast<std::size_t>(next - text.data()), true, !is_control};
}

bool every_character(std::string_view text, bool Character::*property) {
  while (!text.empty()) {
    const Character character = first_character(text);
    if (!(character.*property)) {
      return false;
    }
    text.remove_prefix(character.size);
  }
  return true;
}

bool same_letter(char left, char right) {
  return std::tolower(static_cast<unsigned char>(left)) ==
         std::tolower(static_cast<unsigned char>(right));
}

/// Counts the letters to add, drop, change or swap. Case is free.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> above = row;
  for (std::size_t i = 1; i <= from.size(); ++i) {
    const std::vector<std::size_t> two_above = std::exchange(above, row);
    row[0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t change = same_letter(from[i - 1], to[j - 1]) ? 0 : 1;
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + change});
      if (i > 1 && j > 1 && same_letter(from[i - 1], to[j - 2]) &&
          same_letter(from[i - 2], to[j - 1])) {
        row[j] = std::min(row[j], two_above[j - 2] + 1);
      }
    }
  }
  return row.back();
}

/// Empty if no choice is near. A word is also near to its own beginning, as "env" to "environment".
std::string_view nearest(std::string_view wrong, const std::vector<std::string_view>& choices) {
  if (wrong.size() > longest_quotation) {
    return {};
  }
  const std::size_t tolerance = std::max<std::size_t>(1, wrong.size() / 3);
  std::string_view best;
  std::size_t best_distance = tolerance + 1;
  for (const std::string_view choice : choices) {
    const bool is_beginning = std::min(wrong.size(), choice.size()) >= 2 &&
                              (wrong.starts_with(choice) || choice.starts_with(wrong));
    const std::size_t distance =
        std::min(edit_distance(wrong, choice), is_beginning ? tolerance : best_distance);
    if (distance < best_distance) {
      best = choice;
      best_distance = distance;
    }
  }
  return best;
}

}  // namespace

bool is_printable(std::string_view text) { return every_character(text, &Character::is_printable); }
bool is_utf8(std::string_view text) { return every_character(text, &Character::is_valid); }

std::string escape(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.is_printable) {
      escaped += text.substr(0, character.size);
      text.remove_prefix(character.size);
    } else {
      escaped += fmt::format("\\x{:02x}", static_cast<unsigned char>(text.front()));
      text.remove_prefix(1);
    }
  }
  return escaped;
}

std::string quote(std::string_view text) {
  std::size_t shown = 0;
  while (shown < std::min(text.size(), longest_quotation)) {
    shown += first_character(text.substr(shown)).size;
  }
  return fmt::format("\"{}{}\"", escape(text.substr(0, shown)), shown < text.size() ? "..." : "");
}

std::string suggest(std::string_view wrong, const std::vector<std::string_view>& choices) {
  if (const std::string_view near = nearest(wrong, choices); !near.empty()) {
    return fmt::format("did you mean {}?", quote(near));
  }
  std::string advice = "use ";
  for (std::size_t index = 0; index < choices.size(); ++index) {
    if (index == most_choices_listed) {
      return fmt::format("{} or one of {} more", advice, choices.size() - index);
    }
    if (index > 0) {
      advice += index + 1 == choices.size() ? " or " : ", ";
    }
    advice += quote(choices[index]);
  }
  return advice;
}

std::string_view cut_text(std::string_view text, std::size_t limit) {
  while (limit > 0 && limit < text.size() && (text[limit] & 0xc0) == 0x80) {
    --limit;
  }
  return text.substr(0, limit);
}

std::string excerpt(std::string_view text, std::size_t limit) {
  return escape(cut_text(text, limit));
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view space = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(space), text.size()));
  return text.substr(0, text.find_last_not_of(space) + 1);
}

std::string count_of(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace drover::wording
