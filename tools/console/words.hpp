// Words and lines, quoted as a POSIX shell quotes them. Nothing is ever expanded.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace drover::console {

/// Knows quotes, backslashes and # comments. Throws Error if a quote is left open.
std::vector<std::string> split_words(std::string_view line);

/// A line that a shell, or split_words, takes for exactly these words.
std::string join_words(const std::vector<std::string>& words);

}  // namespace drover::console
