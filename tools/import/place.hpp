// Where a step or a directive stands, and what all their translations need there.
#pragma once

#include "tools/import/values.hpp"

namespace drover::import {

/// Blocks make a copy, and change its scope.
struct Place {
  Draft& draft;
  Stage& stage;
  Scope scope;
  bool is_finally = false;
  bool is_whole_stage = false;  ///< Nothing else stands among the stage's steps.
  bool is_last = false;         ///< No later stage uses the workspace.
  Json occasions;               ///< In the pipeline's own `post`: when a notification is due.

  Values values() const { return {draft, scope, stage.keys}; }
  Json& steps() const { return stage.keys[is_finally ? "finally" : "steps"]; }

  /// If `translate` gives up, a failing step stands in for the statement.
  void attempt(Tokens statement, const std::function<void()>& translate) const;
  void attempt(std::size_t line, std::string_view source,
               const std::function<void()>& translate) const;

  /// With the folder, the variables and the prologue of the scope. One that only prints isn't work.
  void add_script(const std::string& script, bool is_work = true) const;
  /// Makes one script of the steps from that index on, if there are any and none is a gap.
  Json* join_steps_from(std::size_t first) const;

  /// For the whole stage, or with `for_steps` only in this scope.
  void define(const std::string& name, const Text& value, bool for_steps);
  /// Steps find the secret in `variable`. `origin` says what the operator must set it to.
  void bind_secret(const std::string& variable, const std::string& origin, bool for_steps);
  void add_tool(const std::string& kind, const std::string& name) const;
  /// Returns the secret's name. Steps have it under that.
  std::string add_secret(const std::string& origin, const std::string& wish) const;
};

/// As in `the password of Jenkins's credential "x"`.
std::string origin_of(const std::string& part, const std::string& credential);

}  // namespace drover::import
