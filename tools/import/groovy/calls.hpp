// The statements and calls of which a declarative pipeline consists.
#pragma once

#include <map>
#include <optional>

#include "tools/import/groovy/tokens.hpp"

namespace drover::import {

/// Says what can't be carried over, as in "the step bat". Whoever catches the Error leaves the
/// statement out.
[[noreturn]] void give_up(const std::string& what);

std::vector<Tokens> statements_in(Tokens tokens);
/// At a sign that isn't inside brackets.
std::vector<Tokens> split(Tokens tokens, std::string_view sign);
/// The items of [a, b], or else the value alone.
std::vector<Tokens> items_of(Tokens value);
std::string_view source_of(Tokens statement);

/// name(a, key: b) { ... }, where the brackets, the arguments and the block may each be missing.
struct Call {
  std::string name;
  Tokens statement;
  std::vector<Tokens> arguments;
  std::map<std::string, Tokens, std::less<>>
      named;  ///< Also those of a map, if that is the argument.
  const Token* block = nullptr;

  /// Gives up if it is no call. A map alone is one, and has the name of its $class.
  static Call from(Tokens statement);
  static std::optional<Call> maybe(Tokens statement);

  std::optional<Tokens> find(std::string_view key) const;
  bool is_set(std::string_view key) const;  ///< To anything but false, 0, '' and [].
  /// These give up if it is missing. The main argument may go without its key.
  Tokens at(std::string_view key) const;
  Tokens main(std::string_view key) const;
  /// Gives up if any other named argument is_set().
  void allow(std::initializer_list<std::string_view> keys) const;

  std::vector<Tokens> body() const;
  /// For `docker { image 'x' }`: each call in the block becomes a named argument.
  Call with_settings() const;
};

}  // namespace drover::import
