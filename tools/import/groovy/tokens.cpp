#include "tools/import/groovy/tokens.hpp"

#include <algorithm>
#include <array>
#include <boost/locale/encoding_utf.hpp>
#include <charconv>

#include "tools/import/limits.hpp"

namespace drover::import {
namespace {

using enum Token::Kind;

/// The longer come first.
constexpr auto long_signs =
    std::to_array<std::string_view>({"==~", "==", "!=", "=~", "&&", "||", "<=", ">=", "?:", "?.",
                                     "->", "+=", "-=", "++", "--", "<<"});

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool starts_name(char letter) {
  return letter == '_' || std::isalpha(static_cast<unsigned char>(letter)) != 0 ||
         (letter & 0x80) != 0;
}

bool is_in_name(char letter) { return starts_name(letter) || is_digit(letter); }

/// Where a value is expected, a slash opens a string. Anywhere else it divides.
bool expects_value(const std::vector<Token>& before) {
  return before.empty() || before.back().kind == line_end || before.back().is("return") ||
         (before.back().kind == sign && !before.back().is("++") && !before.back().is("--"));
}

class Lexer {
 public:
  Lexer(std::string_view source, std::size_t line) : rest_(source), line_(line) {}

  /// Up to `closer`, which is taken too. With none, up to the end.
  std::vector<Token> series(char closer) {
    const std::size_t opened_at = line_;
    if (++depth_ > limits::import_depth) {
      throw SyntaxFault{
          line_, "it nests more than " + std::to_string(limits::import_depth) + " levels deep"};
    }
    std::vector<Token> tokens;
    for (skip_blanks(); !rest_.empty() && rest_.front() != closer; skip_blanks()) {
      Token token = next(expects_value(tokens));
      if (token.kind != line_end || (closer != ')' && closer != ']')) {
        tokens.push_back(std::move(token));
      }
    }
    if (closer != 0 && !take({&closer, 1})) {
      throw SyntaxFault{opened_at,
                        std::string("a \"") + closer + "\" is missing for what opens here"};
    }
    --depth_;
    return tokens;
  }

 private:
  std::string_view advance(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    line_ += static_cast<std::size_t>(std::ranges::count(taken, '\n'));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool take(std::string_view letters) {
    return rest_.starts_with(letters) && !advance(letters.size()).empty();
  }

  std::string_view take_while(bool (*holds)(char)) {
    return advance(
        static_cast<std::size_t>(std::ranges::find_if_not(rest_, holds) - rest_.begin()));
  }

  char ahead(std::size_t count) const { return count < rest_.size() ? rest_[count] : '\0'; }

  void skip_blanks() {
    while (true) {
      if (rest_.starts_with("//") || rest_.starts_with("#!")) {
        advance(rest_.find('\n'));
      } else if (rest_.starts_with("/*")) {
        const std::size_t end = rest_.find("*/", 2);
        if (end == std::string_view::npos) {
          throw SyntaxFault{line_, "this comment is never closed"};
        }
        advance(end + 2);
      } else if (!take(" ") && !take("\t") && !take("\f") && !take("\\\n") && !take("\u00a0")) {
        return;
      }
    }
  }

  Token next(bool may_be_slashy) {
    const std::string_view start = rest_;
    Token token{.line = line_};
    if (const auto bracket = std::string_view("([{").find(ahead(0));
        bracket != std::string_view::npos) {
      advance(1);
      token.kind = std::array{round, square, curly}.at(bracket);
      token.children = series(std::string_view(")]}").at(bracket));
    } else if (std::string_view(")]}").find(ahead(0)) != std::string_view::npos) {
      throw SyntaxFault{line_, std::string("this \"") + ahead(0) + "\" closes nothing"};
    } else if (const std::string_view quote = opening_quote(may_be_slashy); !quote.empty()) {
      token.kind = string;
      token.children = string_parts(quote);
    } else {
      token.kind = take_simple_token();
      token.text = start.substr(0, start.size() - rest_.size());
    }
    token.source = start.substr(0, start.size() - rest_.size());
    return token;
  }

  Token::Kind take_simple_token() {
    if (take("\n") || take(";")) {
      return line_end;
    }
    if (is_digit(ahead(0))) {
      take_while(is_in_name);
      if (is_digit(ahead(1)) && take(".")) {
        take_while(is_digit);
      }
      return number;
    }
    if (!take_while([](char letter) { return is_in_name(letter) || letter == '$'; }).empty()) {
      return word;
    }
    if (std::ranges::none_of(long_signs, [this](auto letters) { return take(letters); })) {
      advance(1);
    }
    return sign;
  }

  std::string_view opening_quote(bool may_be_slashy) {
    for (const std::string_view quote : {"'''", R"(""")", "'", "\"", "$/"}) {
      if (take(quote)) {
        return quote;
      }
    }
    return may_be_slashy && take("/") ? "/" : "";
  }

  std::vector<Token> string_parts(std::string_view quote) {
    const std::size_t opened_at = line_;
    std::vector<Token> parts{{.kind = text}};
    while (!take(quote == "$/" ? "/$" : quote)) {
      if (rest_.empty() || (ahead(0) == '\n' && (quote == "'" || quote == "\""))) {
        throw SyntaxFault{opened_at, "this string is never closed"};
      }
      if (!quote.starts_with('\'') && ahead(0) == '$' &&
          (ahead(1) == '{' || starts_name(ahead(1)))) {
        parts.push_back(interpolation());
        parts.push_back({.kind = text});
      } else {
        parts.back().text += letters_in(quote);
      }
    }
    return parts;
  }

  Token interpolation() {
    Token token{.kind = round, .line = line_};
    if (take("${")) {
      token.children = series('}');
      std::erase_if(token.children, [](const Token& child) { return child.kind == line_end; });
      return token;
    }
    advance(1);
    token.children.push_back({word, std::string(take_while(is_in_name))});
    while (starts_name(ahead(1)) && take(".")) {
      token.children.push_back({sign, "."});
      token.children.push_back({word, std::string(take_while(is_in_name))});
    }
    return token;
  }

  /// The next letter, or what the next escape stands for.
  std::string letters_in(std::string_view quote) {
    if (quote == "$/") {
      return take("$$") ? "$" : take("$/") ? "/" : std::string(advance(1));
    }
    if (quote == "/") {
      return take("\\/") ? "/" : std::string(advance(1));
    }
    if (ahead(0) != '\\') {
      return std::string(advance(1));
    }
    std::u16string units;
    for (std::uint16_t unit = 0;
         take_code("\\u", 4, 4, 16, unit) || take_code("\\", 1, 3, 8, unit);) {
      units += static_cast<char16_t>(unit);
    }
    if (!units.empty()) {
      return boost::locale::conv::utf_to_utf<char>(units);
    }
    constexpr std::string_view escaped = "btnfr\\'\"$";
    advance(1);
    if (const auto index = escaped.find(ahead(0)); index != std::string_view::npos) {
      advance(1);
      return {std::string_view("\b\t\n\f\r\\'\"$").at(index)};
    }
    return take("\n") ? "" : "\\";
  }

  bool take_code(std::string_view mark, std::size_t least, std::size_t most, int base,
                 std::uint16_t& unit) {
    if (!rest_.starts_with(mark)) {
      return false;
    }
    const std::string_view digits =
        rest_.substr(mark.size(), base == 8 && ahead(1) > '3' ? 2 : most);
    const auto count = static_cast<std::size_t>(
        std::from_chars(digits.begin(), digits.end(), unit, base).ptr - digits.begin());
    return count >= least && !advance(mark.size() + count).empty();
  }

  std::string_view rest_;
  std::size_t line_;
  std::size_t depth_ = 0;
};

}  // namespace

std::vector<Token> tokenize(std::string_view source, std::size_t first_line) {
  return Lexer(source, first_line).series(0);
}

}  // namespace drover::import
