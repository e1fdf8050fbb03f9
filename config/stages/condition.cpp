#include "config/stages/condition.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "config/glob.hpp"
#include "config/limits.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {

struct Condition::Term {
  enum class Kind : std::uint8_t { text, variable, equal, like, changed, negation, all, any };

  Kind kind = Kind::text;
  std::string text;
  std::vector<Term> parts;

  std::string value(const Variables& variables) const {
    if (kind == Kind::text) {
      return text;
    }
    const auto found = variables.find(text);
    return found == variables.end() ? "" : found->second;
  }

  bool holds(const Variables& variables, const ChangedPaths& changed) const {
    const auto part_holds = [&](const Term& part) { return part.holds(variables, changed); };
    const auto part = [&](std::size_t index) { return parts[index].value(variables); };
    switch (kind) {
      case Kind::text:
      case Kind::variable:
        break;
      case Kind::equal:
        return part(0) == part(1);
      case Kind::like:
        return ::fnmatch(part(1).c_str(), part(0).c_str(), 0) == 0;
      case Kind::changed:
        return !changed ||
               std::ranges::any_of(*changed, std::bind_front(&Glob::matches, Glob(part(0))));
      case Kind::negation:
        return !part_holds(parts[0]);
      case Kind::all:
        return std::ranges::all_of(parts, part_holds);
      case Kind::any:
        return std::ranges::any_of(parts, part_holds);
    }
    const std::string own = value(variables);
    return !own.empty() && own != "false" && own != "0";
  }
};

class Condition::Parser {
 public:
  explicit Parser(std::string_view text) : text_(text), rest_(text) {}

  Condition parse() {
    if (!at_end()) {
      condition_.root_ = std::make_shared<const Term>(either(0));
    }
    if (!at_end()) {
      refuse(rest_.starts_with('=') ? "write == to compare" : "expected && or ||");
    }
    return std::move(condition_);
  }

 private:
  using enum Term::Kind;
  using Rule = Term (Parser::*)(std::size_t);

  Term either(std::size_t depth) { return series(any, "||", &Parser::both, depth); }
  Term both(std::size_t depth) { return series(all, "&&", &Parser::part, depth); }

  Term series(Term::Kind kind, std::string_view joint, Rule each, std::size_t depth) {
    Term term{kind, "", {(this->*each)(depth)}};
    while (take(joint)) {
      term.parts.push_back((this->*each)(depth));
    }
    return term;
  }

  Term part(std::size_t depth) {
    if (depth > limits::condition_depth) {
      refuse(fmt::format("it nests more than {} levels deep", limits::condition_depth));
    }
    if (take("!")) {
      return {negation, "", {part(depth + 1)}};
    }
    if (take("(")) {
      return closed(either(depth + 1));
    }
    if (const auto before = rest_; word() != "changed" || !take("(")) {
      rest_ = before;
      return comparison();
    }
    return closed({changed, "", {value()}});
  }

  Term closed(Term term) {
    if (!take(")")) {
      refuse("expected )");
    }
    return term;
  }

  Term comparison() {
    Term left = value();
    if (take("==")) {
      return {equal, "", {left, value()}};
    }
    if (take("!=")) {
      return {negation, "", {{equal, "", {left, value()}}}};
    }
    return take("~") ? Term{like, "", {left, value()}} : left;
  }

  Term value() {
    if (at_end() || (rest_.front() != '"' && rest_.front() != '\'')) {
      return bare_value();
    }
    const auto end = rest_.find(rest_.front(), 1);
    if (end == std::string_view::npos) {
      refuse("the quote is never closed");
    }
    Term term{text, std::string(rest_.substr(1, end - 1))};
    rest_.remove_prefix(end + 1);
    return term;
  }

  Term bare_value() {
    const std::string name(word());
    if (name.empty()) {
      refuse(rest_.starts_with('$') ? "write a variable's name alone, without $"
                                    : "expected a variable, or a text in quotes");
    }
    if (name == "true" || name == "false" || (name.front() >= '0' && name.front() <= '9')) {
      return {text, name};
    }
    if (std::ranges::count(condition_.variables_, name) == 0) {
      condition_.variables_.push_back(name);
    }
    return {variable, name};
  }

  std::string_view word() {
    constexpr std::string_view letters =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";
    const std::string_view found = rest_.substr(0, rest_.find_first_not_of(letters));
    rest_.remove_prefix(found.size());
    return found;
  }

  /// Skips blanks.
  bool at_end() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_.empty();
  }

  bool take(std::string_view token) {
    const bool is_next = !at_end() && rest_.starts_with(token);
    rest_.remove_prefix(is_next ? token.size() : 0);
    return is_next;
  }

  [[noreturn]] void refuse(std::string_view fault) const {
    throw Error(Error::Kind::invalid,
                fmt::format("in the condition {}, {}: {}", wording::quote(text_),
                            rest_.empty() ? "at its end" : "at " + wording::quote(rest_), fault));
  }

  std::string_view text_;
  std::string_view rest_;
  Condition condition_;
};

Condition Condition::parse(std::string_view text) {
  if (text.size() > limits::condition_bytes) {
    throw Error(Error::Kind::too_large,
                fmt::format("a condition may have {} bytes at most", limits::condition_bytes));
  }
  return Parser(text).parse();
}

bool Condition::holds(const Variables& variables, const ChangedPaths& changed) const {
  return !root_ || root_->holds(variables, changed);
}

}  // namespace drover
