#include "tools/import/place.hpp"

#include "config/rules.hpp"
#include "config/stages/condition.hpp"
#include "config/wording.hpp"
#include "tools/import/groovy/tokens.hpp"
#include "tools/import/limits.hpp"
#include "tools/import/shell.hpp"

namespace drover::import {

void Place::attempt(Tokens statement, const std::function<void()>& translate) const {
  attempt(statement.front().line, source_of(statement), translate);
}

void Place::attempt(std::size_t line, std::string_view source,
                    const std::function<void()>& translate) const {
  if (const auto done = result_of(translate); !done) {
    const Json step = draft.gap(line, source, done.error().what());
    steps().push_back(step);
    ++stage.work_count;
  }
}

void Place::add_script(const std::string& script, bool is_work) const {
  Json step{{"sh", with_prologue(is_work ? scope.prologue : std::vector<std::string>(), script)}};
  if (!scope.folder.empty()) {
    step["folder"] = scope.folder;
  }
  for (const auto& [name, value] : scope.environment) {
    step["env"][name] = value.spelled();
  }
  draft.spend(step.dump(-1, ' ', false, Json::error_handler_t::replace).size());
  steps().push_back(std::move(step));
  if (steps().size() > limits::steps) {
    throw SyntaxFault{1, "a stage has more than " + std::to_string(limits::steps) + " steps"};
  }
  stage.work_count += is_work ? 1 : 0;
  stage.files = is_work && stage.files == Files::none ? Files::others : stage.files;
}

Json* Place::join_steps_from(std::size_t first) const {
  Json& all = steps();
  if (all.size() <= first) {
    return nullptr;
  }
  const auto start = all.begin() + static_cast<std::ptrdiff_t>(first);
  if (std::any_of(start, all.end(), [](const Json& step) { return step.contains("#"); })) {
    return nullptr;
  }
  if (all.size() > first + 1) {
    const Json own(start, all.end());
    all.erase(start, all.end());
    all.push_back({{"sh", joined_script(own)}});
  }
  return &all.back();
}

void Place::define(const std::string& name, const Text& value, bool for_steps) {
  if (value == Text::variable(name)) {
    return;
  }
  check_variables("env", {{name, value.spelled()}});
  const auto is_file = [this](const Piece& piece) {
    return piece.is_variable && scope.files.contains(piece.text);
  };
  if (std::ranges::any_of(value.pieces, is_file)) {  // Only the prologue knows its name.
    scope.prologue.push_back("export " + name + "=" + shell_word(value));
    scope.known.erase(name);
    scope.files.insert(name);
    return;
  }
  for_steps = for_steps || scope.secrets.contains(name) || scope.computed.contains(name);
  if (!for_steps && values().is_parameter(name)) {
    give_up("a variable that overrides a parameter");
  }
  if (!for_steps &&
      std::ranges::count(Condition::parse(stage.keys.value("when", "")).variables(), name) > 0) {
    give_up("a variable that an outer stage's condition reads");
  }
  if (std::ranges::any_of(value.pieces, [](const Piece& piece) {
        return piece.text.find("${") != std::string::npos;
      })) {
    draft.note("the value of " + name +
               " has ${...} as text, which drover expands if it names a variable");
  }
  if (scope.known.size() >= limits::import_variables) {
    give_up("more than " + std::to_string(limits::import_variables) + " variables");
  }
  // One value in `env` can't refer to another there.
  auto& layer = for_steps ? scope.environment : stage.environment;
  const Text own = value.with(layer);
  const Text resolved = value.with(scope.known);
  draft.spend(resolved.spelled().size());
  layer[name] = own;
  scope.known[name] = resolved;
  if (!for_steps) {
    stage.keys["env"][name] = own.spelled();
  }
}

void Place::bind_secret(const std::string& variable, const std::string& origin, bool for_steps) {
  const bool is_taken = stage.environment.contains(variable);
  const std::string name = add_secret(origin, is_taken ? variable + "_SECRET" : variable);
  if (name == variable) {
    scope.known.erase(name);
  }
  define(variable, Text::variable(name), for_steps);
  scope.secrets.insert(name);
}

void Place::add_tool(const std::string& kind, const std::string& name) const {
  if (stage.tools.try_emplace(kind, name).first->second != name) {
    give_up("two tools of one kind in a stage");
  }
  add_once(stage.keys["tools"], name);
}

std::string Place::add_secret(const std::string& origin, const std::string& wish) const {
  std::string name = draft.secret(origin, wish);
  add_once(stage.keys["secrets"], name);
  return name;
}

std::string origin_of(const std::string& part, const std::string& credential) {
  return (part.empty() ? "" : "the " + part + " of ") + "Jenkins's credential " +
         wording::quote(credential);
}

}  // namespace drover::import
