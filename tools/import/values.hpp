// The few expressions that have a value before a build runs: strings, sums of them, constants and
// variables. Every function here gives up on anything else.
#pragma once

#include "tools/import/draft.hpp"
#include "tools/import/groovy/calls.hpp"

namespace drover::import {

/// What holds around a step, from its stages and the blocks that it is in.
struct Scope {
  std::map<std::string, Text> known;        ///< All that is defined, in terms of what isn't.
  std::map<std::string, Text> environment;  ///< What only steps' own `env` can give.
  std::set<std::string> axes;               ///< Of a matrix.
  std::set<std::string> computed;           ///< Outputs of an earlier stage.
  std::set<std::string> secrets;
  std::set<std::string> files;  ///< The variables that the prologue sets.
  std::string folder;
  std::vector<std::string> prologue;  ///< Lines with which each script begins.

  bool has(const std::string& name) const {
    return known.contains(name) || axes.contains(name) || computed.contains(name) ||
           secrets.contains(name) || files.contains(name);
  }
};

class Values {
 public:
  /// All must outlive it. A `tool` in an expression is added to the keys of `owner`.
  Values(Draft& draft, const Scope& scope, Json& owner)
      : draft_(draft), scope_(scope), owner_(owner) {}

  Text text(Tokens expression) const;
  /// With ${NAME} for each variable.
  std::string spelled(Tokens expression) const { return text(expression).spelled(); }
  /// For a key that sees only parameters and a matrix.
  std::string early(Tokens expression) const;
  /// For a key that sees no variables.
  std::string constant(Tokens expression) const;
  std::uint32_t number(Tokens expression) const;
  /// Of timeout or sleep, as a job file spells it.
  std::string duration(const Call& call, const std::string& usual_unit) const;
  /// Its name in drover.
  std::string tool(Tokens name) const;

  bool is_parameter(const std::string& name) const;

 private:
  Text with_default(Tokens variable, Tokens fallback) const;
  Text operand(Tokens tokens) const;
  Text method_of(Tokens receiver, const std::string& method) const;
  Text member(const std::string& object, const std::string& name) const;
  Text variable(const std::string& name) const;

  Draft& draft_;
  const Scope& scope_;
  Json& owner_;
};

/// Whether Jenkins sets this variable and drover doesn't.
bool is_jenkins_only(const std::string& name);
/// Whether the job's `source` gives it.
bool is_of_source(const std::string& name);

std::vector<std::string> split_list(const std::string& text, const char* separators = ", \t\n");

}  // namespace drover::import
