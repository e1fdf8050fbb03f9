// Groovy's words, strings and brackets, as a tree. It knows no grammar beyond that, so any file
// whose brackets and quotes are closed can be read, and what isn't understood later can be quoted.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace drover::import {

struct Token {
  enum class Kind : std::uint8_t {
    word,
    number,
    sign,
    line_end,  ///< Or a semicolon. Round and square brackets hold none.
    string,    ///< Its children are `text`, and `round` for each interpolation.
    text,
    round,
    square,
    curly,
  };

  Kind kind = Kind::word;
  std::string text;  ///< Without escapes. Empty for a string or a bracket.
  std::size_t line = 0;
  std::string_view source;
  std::vector<Token> children;

  bool is(std::string_view word_or_sign) const {
    return (kind == Kind::word || kind == Kind::sign) && text == word_or_sign;
  }
};

using Tokens = std::span<const Token>;

struct SyntaxFault {
  std::size_t line = 0;
  std::string why;
};

/// The tokens refer to `source`, which must outlive them. Throws SyntaxFault.
std::vector<Token> tokenize(std::string_view source, std::size_t first_line = 1);

}  // namespace drover::import
