#include "tools/import/place.hpp"

#include "config/rules.hpp"
#include "config/wording.hpp"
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
    Json joined = own.front();
    joined["sh"] = joined_script(own);
    all.push_back(joined);
  }
  return &all.back();
}

void Place::define(const std::string& name, const Text& value, bool for_steps) {
  if (value == Text::variable(name)) {
    return;
  }
  check_variables("env", {{name, value.spelled()}});
  if (!for_steps && values().is_parameter(name)) {
    give_up("a variable that overrides a parameter");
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
  scope.secrets.insert(name);
  if (name == variable) {
    scope.known.erase(name);
  }
  define(variable, Text::variable(name), for_steps);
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
