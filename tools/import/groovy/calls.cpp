#include "tools/import/groovy/calls.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "messages/result.hpp"

namespace drover::import {
namespace {

using enum Token::Kind;

bool is_among(const Token& token, std::initializer_list<std::string_view> texts) {
  return std::ranges::any_of(texts, [&](auto one) { return token.is(one); });
}

/// Whether the statement that has got to `last` goes on with `next`, on a new line or not.
bool goes_on(const Token& first, const Token& last, const Token& next, bool is_on_new_line) {
  if (is_among(next, {"else", "catch", "finally", ".", "?.", "?", "?:", ":", "&&", "||"})) {
    return true;
  }
  if (!is_on_new_line) {
    return last.kind != curly || next.kind != word;
  }
  return (next.kind == curly && (last.kind == word || last.kind == round)) || last.is("else") ||
         (last.kind == round && &last == &first + 1 && is_among(first, {"if", "for", "while"})) ||
         (last.kind == sign && !is_among(last, {"++", "--", "*"}));
}

Tokens trimmed(Tokens tokens) {
  while (!tokens.empty() && tokens.front().kind == line_end) {
    tokens = tokens.subspan(1);
  }
  while (!tokens.empty() && tokens.back().kind == line_end) {
    tokens = tokens.first(tokens.size() - 1);
  }
  return tokens;
}

std::optional<std::string> key_of(Tokens argument) {
  if (argument.size() < 3 || !argument[1].is(":")) {
    return std::nullopt;
  }
  return argument[0].kind == string ? argument[0].children.front().text : argument[0].text;
}

bool is_map(Tokens value) {
  return value.size() == 1 && value[0].kind == square && key_of(value[0].children);
}

void read_arguments(Tokens tokens, Call& call) {
  for (const Tokens argument : split(is_map(tokens) ? Tokens(tokens[0].children) : tokens, ",")) {
    if (const auto key = key_of(argument)) {
      call.named[*key] = trimmed(argument.subspan(2));
    } else if (!argument.empty()) {
      call.arguments.push_back(argument);
    }
  }
}

}  // namespace

void give_up(const std::string& what) { throw Error(Error::Kind::invalid, what); }

std::vector<Tokens> statements_in(Tokens tokens) {
  std::vector<Tokens> statements;
  const Token* first = nullptr;
  const Token* last = nullptr;
  for (const Token& token : tokens) {
    if (token.kind == line_end) {
      continue;
    }
    if (first == nullptr || !goes_on(*first, *last, token, &token != last + 1)) {
      first = &token;
      statements.emplace_back();
    }
    last = &token;
    statements.back() = {first, last + 1};
  }
  return statements;
}

std::vector<Tokens> split(Tokens tokens, std::string_view sign) {
  std::vector<Tokens> parts;
  for (auto start = tokens.begin();; ++start) {
    const auto end =
        std::find_if(start, tokens.end(), [&](const Token& one) { return one.is(sign); });
    parts.push_back(trimmed({start, end}));
    start = end;
    if (start == tokens.end()) {
      return parts;
    }
  }
}

std::vector<Tokens> items_of(Tokens value) {
  if (value.size() != 1 || value[0].kind != square || is_map(value)) {
    return {value};
  }
  std::vector<Tokens> items = split(value[0].children, ",");
  std::erase_if(items, std::mem_fn(&Tokens::empty));
  return items;
}

std::string_view source_of(Tokens statement) {
  return {statement.front().source.begin(), statement.back().source.end()};
}

std::optional<Call> Call::maybe(Tokens statement) {
  static const std::set<std::string> keywords{"def",    "if",     "for",   "while",  "try",
                                              "switch", "return", "throw", "assert", "new",
                                              "final",  "String", "int",   "boolean"};
  Call call{.statement = statement};
  if (is_map(statement)) {
    read_arguments(statement, call);
    const auto kind = call.named.extract("$class");
    call.name = kind && kind.mapped()[0].kind == string ? kind.mapped()[0].children[0].text : "";
    return call;
  }
  if (statement.empty() || statement[0].kind != word || keywords.contains(statement[0].text)) {
    return std::nullopt;
  }
  call.name = statement[0].text;
  Tokens rest = statement.subspan(1);
  if (!rest.empty() && rest.back().kind == curly &&
      trimmed(rest.first(rest.size() - 1)).size() <= 1) {
    call.block = &rest.back();
    rest = trimmed(rest.first(rest.size() - 1));
  }
  if (!rest.empty() && rest[0].kind == sign) {
    return std::nullopt;
  }
  if (rest.size() > 1 && rest[0].kind == round) {
    return std::nullopt;
  }
  read_arguments(rest.size() == 1 && rest[0].kind == round ? Tokens(rest[0].children) : rest, call);
  return call;
}

Call Call::from(Tokens statement) {
  auto call = maybe(statement);
  if (!call) {
    give_up("Groovy code");
  }
  return std::move(*call);
}

std::optional<Tokens> Call::find(std::string_view key) const {
  const auto found = named.find(key);
  return found == named.end() ? std::nullopt : std::optional(found->second);
}

bool Call::is_set(std::string_view key) const {
  static const std::set<std::string_view> blanks{"false", "0", "''", "\"\"", "[]", "null"};
  const auto value = find(key);
  return value && !value->empty() && !blanks.contains(source_of(*value));
}

Tokens Call::at(std::string_view key) const {
  const auto value = find(key);
  if (!value) {
    give_up(name + " without " + std::string(key));
  }
  return *value;
}

Tokens Call::main(std::string_view key) const {
  return arguments.size() == 1 && !find(key) ? arguments.front() : at(key);
}

void Call::allow(std::initializer_list<std::string_view> keys) const {
  for (const auto& [key, value] : named) {
    if (std::ranges::count(keys, key) == 0 && is_set(key)) {
      give_up(name + " with " + key);
    }
  }
}

std::vector<Tokens> Call::body() const {
  if (block == nullptr) {
    give_up(name + " without a block");
  }
  return statements_in(block->children);
}

Call Call::with_settings() const {
  Call flat = *this;
  for (const Tokens setting : block == nullptr ? std::vector<Tokens>() : body()) {
    const Call one = from(setting);
    flat.named[one.name] = one.arguments.size() == 1 ? one.arguments.front() : setting.subspan(1);
  }
  return flat;
}

}  // namespace drover::import
