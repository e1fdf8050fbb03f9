#include "config/labels.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

enum class Operation : std::uint8_t { label, negation, both, either, implies, same };

struct Operator {
  std::string_view sign;
  Operation operation;
};

/// From the loosest to the tightest. Each groups from the left.
constexpr auto operators = std::to_array<Operator>({{"<->", Operation::same},
                                                    {"->", Operation::implies},
                                                    {"||", Operation::either},
                                                    {"&&", Operation::both}});

constexpr std::string_view blanks = " \t\r\n";
constexpr std::string_view label_enders = " \t\r\n!&|<>(),\"'";

}  // namespace

struct LabelExpression::Term {
  Operation operation = Operation::label;
  std::shared_ptr<const Term> left;
  std::shared_ptr<const Term> right;
  std::string label;

  bool holds(const std::set<std::string>& labels) const {
    switch (operation) {
      case Operation::label:
        return labels.contains(label);
      case Operation::negation:
        return !left->holds(labels);
      case Operation::both:
        return left->holds(labels) && right->holds(labels);
      case Operation::either:
        return left->holds(labels) || right->holds(labels);
      case Operation::implies:
        return !left->holds(labels) || right->holds(labels);
      case Operation::same:
        return left->holds(labels) == right->holds(labels);
    }
    return false;
  }
};

class LabelExpression::Parser {
 public:
  using Tree = std::shared_ptr<const Term>;

  explicit Parser(std::string_view text) : text_(text) {}

  /// Null for a blank text.
  Tree whole() {
    if (rest().empty()) {
      return nullptr;
    }
    Tree tree = chain(0, 0);
    if (rest().starts_with(')')) {
      refuse(position_, "this \")\" closes nothing");
    }
    if (!rest().empty()) {
      expected("&&, ||, -> or <->");
    }
    return tree;
  }

 private:
  static Tree make(Term term) { return std::make_shared<const Term>(std::move(term)); }

  /// Operands joined by the operator at `level`, or by tighter ones.
  Tree chain(std::size_t level, std::size_t depth) {
    if (level == operators.size()) {
      return operand(depth);
    }
    Tree tree = chain(level + 1, depth);
    while (accept(operators.at(level).sign)) {
      tree = make({operators.at(level).operation, tree, chain(level + 1, depth)});
    }
    return tree;
  }

  Tree operand(std::size_t depth) {
    skip_blanks();
    const std::size_t start = position_;
    if (depth > limits::label_expression_depth) {
      refuse(start, fmt::format("it nests more than {} deep", limits::label_expression_depth));
    }
    if (accept("!")) {
      return make({Operation::negation, operand(depth + 1)});
    }
    if (accept("(")) {
      Tree inner = chain(0, depth + 1);
      if (rest().empty()) {
        refuse(start, "this \"(\" is never closed");
      }
      if (!accept(")")) {
        expected("&&, ||, ->, <-> or \")\"");
      }
      return inner;
    }
    std::string label = rest().starts_with('"') || rest().starts_with('\'') ? quoted() : bare();
    try {
      check_label(label);
    } catch (const Error& error) {
      refuse(start, error.what());
    }
    return make({.label = std::move(label)});
  }

  std::string bare() {
    const std::string_view ahead = rest();
    const std::string_view label =
        ahead.substr(0, std::min(ahead.find_first_of(label_enders), ahead.find("->")));
    if (label.empty()) {
      expected("a label");
    }
    position_ += label.size();
    return std::string(label);
  }

  /// A backslash makes the next character plain.
  std::string quoted() {
    const std::size_t start = position_;
    std::string label;
    for (++position_; position_ < text_.size(); ++position_) {
      if (text_[position_] == text_[start]) {
        ++position_;
        return label;
      }
      if (text_[position_] == '\\' && position_ + 1 < text_.size()) {
        ++position_;
      }
      label += text_[position_];
    }
    refuse(start, "this quote is never closed");
  }

  void skip_blanks() {
    position_ = std::min(text_.find_first_not_of(blanks, position_), text_.size());
  }

  std::string_view rest() {
    skip_blanks();
    return text_.substr(position_);
  }

  bool accept(std::string_view sign) {
    const bool found = rest().starts_with(sign);
    position_ += found ? sign.size() : 0;
    return found;
  }

  [[noreturn]] void expected(std::string_view what) {
    const std::string found = rest().empty() ? "the end" : wording::quote(rest());
    refuse(position_, fmt::format("expected {}, but found {}", what, found));
  }

  [[noreturn]] void refuse(std::size_t position, std::string_view fault) const {
    const auto begins_character = [](char byte) { return (byte & 0xc0) != 0x80; };
    const auto column = std::ranges::count_if(text_.substr(0, position), begins_character) + 1;
    throw Error(Error::Kind::invalid, fmt::format("in the label expression {}, at column {}: {}",
                                                  wording::quote(text_), column, fault));
  }

  std::string_view text_;
  std::size_t position_ = 0;
};

LabelExpression LabelExpression::parse(std::string_view text) {
  if (text.size() > limits::label_expression_bytes) {
    throw Error(Error::Kind::invalid,
                fmt::format("the label expression has {} bytes, and the limit is {}; give the "
                            "agents that it lists one label in common",
                            text.size(), limits::label_expression_bytes));
  }
  LabelExpression expression;
  expression.root_ = Parser(text).whole();
  return expression;
}

bool LabelExpression::matches(const std::set<std::string>& labels) const {
  return !root_ || root_->holds(labels);
}

std::string narrowed_labels(const std::string& outer, const std::string& inner) {
  const auto is_blank = [](const std::string& labels) {
    return labels.find_first_not_of(" \t\r\n") == std::string::npos;
  };
  if (is_blank(outer) || is_blank(inner)) {
    return is_blank(outer) ? inner : outer;
  }
  std::string both = "(" + outer + ") && (" + inner + ")";
  LabelExpression::parse(both);
  return both;
}

}  // namespace drover
