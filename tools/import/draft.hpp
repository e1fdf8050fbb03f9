// A job file while it is made, and all that its reader must be told.
//
// Keys are JSON, as a job file has them. In any object, the key "#" is a comment before it.
#pragma once

#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "messages/result.hpp"
#include "tools/import/import.hpp"

namespace drover::import {

using Json = nlohmann::ordered_json;

/// Adds it to a list, or to null, unless it is there.
void add_once(Json& list, const Json& item);
/// The nearest that can name a job or a tool.
std::string valid_name(const std::string& name);

struct Piece {
  std::string text;
  bool is_variable = false;

  bool operator==(const Piece&) const = default;
};

/// A string of Groovy's, whose interpolations are variables of the build.
struct Text {
  std::vector<Piece> pieces;

  static Text plain(const std::string& text);
  static Text variable(const std::string& name) { return {{{name, true}}}; }

  void append(const Text& more);
  /// With their definitions in place of these variables.
  Text with(const std::map<std::string, Text>& definitions) const;
  bool has_variables() const;
  /// With ${NAME} for each variable.
  std::string spelled() const;

  bool operator==(const Text&) const = default;
};

/// What is in a workspace.
enum class Files : std::uint8_t { checkout, none, others };

struct Stage {
  Json keys = Json::object();
  std::map<std::string, Text> environment;  ///< As `env` has it.
  bool is_shared = false;                   ///< It runs in the build's shared workspace.
  bool has_neighbours = false;              ///< Others may run there at the same time.
  bool lacks_directive = false;             ///< It may have been what keeps the stage from running.
  std::map<std::string, std::string> tools;  ///< By their kinds, such as jdk.
  std::size_t work_count = 0;                ///< Its steps so far that do more than print.
  Files files = Files::checkout;

  bool has_worked() const { return work_count > 0; }
};

class Draft {
 public:
  struct Stash {
    std::string stage;
    std::string folder;
  };

  /// `file` is the name that failing steps give.
  Draft(std::string file, const Request& request);

  /// Records what is left out, and returns the step that fails in its place.
  Json gap(std::size_t line, std::string_view source, const std::string& what);
  /// For what is no part of any stage. If `translate` gives up, the job begins with a failing step.
  void attempt(std::size_t line, std::string_view source, const std::function<void()>& translate);
  void fail_first(const Json& steps) { gate_.insert(gate_.end(), steps.begin(), steps.end()); }
  /// Says how the job differs from the original in a way that needn't stop it.
  void note(const std::string& difference);

  /// These record what the operator must provide, and return its name in drover. `origin` tells
  /// secrets apart, and `wish` is the name if that is free.
  std::string secret(const std::string& origin, const std::string& wish);
  std::string tool(const std::string& name);
  std::string labels(const std::string& expression);
  void expect_variable(const std::string& name) { variables_.insert(name); }
  /// Throws once the job has grown far past its source, as definitions that repeat others make it.
  void spend(std::size_t bytes);

  /// `needs` must be among its keys. Returns the name that it has got.
  std::string add(Stage stage);
  /// For a job that has only steps.
  void add_as_whole(const Stage& stage);
  Imported finish();

  Json keys = Json::object();
  std::set<std::string> boolean_parameters;
  std::map<std::string, Text> constants;  ///< What `def` gives a value once and for all.
  std::set<std::string> groovy_names;     ///< What other code defines.
  std::map<std::string, Stash> stashes;
  std::string functions;  ///< Their source and that of other definitions, which is kept if anything
                          ///< is left out.
  Files shared_files = Files::checkout;
  bool has_own_git = false;   ///< A git step fills a workspace.
  bool needs_source = false;  ///< Something refers to the job's own repository.
  bool skips_checkout = false;
  bool skips_after_unstable = false;
  bool may_be_unstable = false;  ///< After a stage so far.
  bool has_worked = false;       ///< Any stage so far.
  bool is_in_parallel = false;
  std::string_view source;  ///< The Jenkinsfile, while it is translated.

 private:
  Json reminder(const std::string& comment) const;
  void add_gate();
  void settle_stage(std::size_t index, bool has_source);
  std::vector<std::string> chores(bool lacks_source) const;

  std::string file_;
  Imported told_;
  std::vector<Stage> stages_;
  Json gate_ = Json::array();  ///< Failing steps that come before all else.
  std::set<std::string> stage_names_;
  std::map<std::string, std::string> secrets_;  ///< Their origins, by name.
  std::map<std::string, std::string> tools_;    ///< The same.
  std::set<std::string> labels_;
  std::set<std::string> variables_;
  std::size_t spent_ = 0;
};

}  // namespace drover::import
