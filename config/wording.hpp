// The parts of messages: what a user wrote, made safe to repeat, and counts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace drover::wording {

/// Whether the text is UTF-8 without control characters.
bool is_printable(std::string_view text);
bool is_utf8(std::string_view text);

/// With \xNN for each byte that a terminal would obey or couldn't show.
std::string escape(std::string_view text);
/// At most `limit` bytes, and no part of a character.
std::string_view cut_text(std::string_view text, std::size_t limit);
/// Cut and then escaped.
std::string excerpt(std::string_view text, std::size_t limit);
/// Without the spaces, tabs and line ends around it.
std::string_view trim(std::string_view text);

/// Escaped, in quotes, and cut short if it is long.
std::string quote(std::string_view text);

/// What to say after a wrong word: `did you mean "timeout"?`, or else `use "a", "b" or "c"`.
std::string suggest(std::string_view wrong, const std::vector<std::string_view>& choices);

/// As "1 build" or "2 builds".
std::string count_of(std::uint64_t count, std::string_view noun);

}  // namespace drover::wording
