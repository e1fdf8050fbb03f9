#include "tools/import/jenkinsfile/directives.hpp"

#include <re2/re2.h>

#include <boost/algorithm/string.hpp>

#include "config/image_reference.hpp"
#include "config/rules.hpp"
#include "tools/import/limits.hpp"

namespace drover::import {
namespace {

/// Steps are root in a container already, and have no entry point.
void check_docker_arguments(std::string words, Draft& draft) {
  static const RE2 needless(
      R"((-u|--user)[ =]+(root|0)(:(root|0))?\b|--entrypoint[ =]*(''|""|\s|$)|--(net|network)[ =]host|--rm\b)");
  static const RE2 cache(R"((-v|--volume)[ =]+\S*:\S*/\.(m2|gradle|npm|cache|ivy2)\S*)");
  RE2::GlobalReplace(&words, needless, "");
  if (RE2::GlobalReplace(&words, cache, "") > 0) {
    draft.note("the container gets no cache from the agent; for Maven and Gradle, name `mirrors`");
  }
  if (!boost::trim_copy(words).empty()) {
    give_up("arguments for docker");
  }
}

void read_docker(const Call& docker, Place& place) {
  docker.allow({"image", "label", "args", "reuseNode", "alwaysPull"});
  const Values values = place.values();
  const Text image = values.text(docker.main("image")).with(place.scope.known);
  if (!image.has_variables()) {
    full_image_reference(image.spelled());
  }
  check_docker_arguments(docker.is_set("args") ? values.spelled(docker.at("args")) : "",
                         place.draft);
  place.stage.keys["image"] = image.spelled();
}

/// Whether the pipeline mentions the variable anywhere.
bool is_used(const std::string& name, const Draft& draft) {
  return boost::contains(draft.source, name);
}

void read_variable(Tokens statement, Place& place, bool for_steps) {
  if (statement.size() < 3 || !statement[1].is("=") || statement[0].kind != Token::Kind::word) {
    give_up("Groovy code");
  }
  const std::string& name = statement[0].text;
  const Tokens value = split(statement, "=").at(1);
  if (value.empty() || split(statement, "=").size() > 2 || !value[0].is("credentials")) {
    return place.define(
        name,
        place.values().text(statement.last(statement.size() -
                                           (statement[2].kind == Token::Kind::line_end ? 3 : 2))),
        for_steps);
  }
  const std::string credential = place.values().constant(Call::from(value).main("id"));
  const bool has_parts = is_used(name + "_USR", place.draft) || is_used(name + "_PSW", place.draft);
  place.bind_secret(name, origin_of(has_parts ? "USER:PASSWORD" : "", credential), for_steps);
  for (const auto& [ending, part] : {std::pair{"_USR", "user name"}, {"_PSW", "password"}}) {
    if (is_used(name + ending, place.draft)) {
      place.bind_secret(name + ending, origin_of(part, credential), for_steps);
    }
  }
  place.draft.note(
      "credentials() gives a text; if Jenkins's is a file or a key, a step must write it to one");
}

std::vector<std::string> constants_in(const Call& call, const Place& place) {
  std::vector<std::string> all;
  for (const Tokens value : call.arguments) {
    check_title("a value in a matrix", all.emplace_back(place.values().constant(value)));
  }
  return all;
}

/// Its name, and its values or those that it lacks.
std::pair<std::string, std::vector<std::string>> axis_in(Tokens statement, const Place& place) {
  std::pair<std::string, std::vector<std::string>> axis;
  std::optional<std::vector<std::string>> spared;
  for (const Tokens setting : Call::from(statement).body()) {
    const Call call = Call::from(setting);
    if (call.name == "name") {
      axis.first = place.values().constant(call.main("name"));
    } else {
      (call.name == "notValues" ? spared.emplace() : axis.second) = constants_in(call, place);
    }
  }
  check_variables("a matrix", {{axis.first, ""}});
  for (const std::string value :
       spared ? place.stage.keys.value("matrix", Json::object()).value(axis.first, Json())
              : Json()) {
    if (std::ranges::count(*spared, value) == 0) {
      axis.second.push_back(value);
    }
  }
  return axis;
}

}  // namespace

Agent read_agent(const Call& call, Place& place) {
  if (call.block != nullptr && call.body().size() != 1) {
    give_up("Groovy code");
  }
  const Call kind =
      Call::from(call.block != nullptr ? call.body().front() : call.main("")).with_settings();
  if (kind.name == "none") {
    return Agent::none;
  }
  if (kind.name == "docker") {
    read_docker(kind, place);
    if (kind.is_set("reuseNode")) {
      return Agent::same;
    }
  } else if (kind.name == "any" || kind.name == "label" || kind.name == "node") {
    kind.allow({"label"});
    place.stage.keys.erase("image");
    if (place.draft.keys.contains("image")) {
      place.stage.keys["image"] = "";
    }
  } else {
    give_up("the agent " + kind.name);
  }
  const bool has_labels = kind.name == "label" || kind.name == "node" || kind.is_set("label");
  const std::string labels =
      has_labels
          ? place.values().early(kind.name == "docker" ? kind.at("label") : kind.main("label"))
          : "";
  place.stage.keys["labels"] = place.draft.labels(labels);
  return Agent::own;
}

void read_environment(const Call& call, Place& place, bool for_steps, const Attempt& attempt) {
  // A value may use one that stands below it.
  std::vector<Tokens> statements = call.body();
  std::set<std::string> later;
  for (const Tokens statement : statements) {
    later.insert(statement.front().text);
  }
  for (const Tokens statement : statements) {
    const std::string& name = statement.front().text;
    later.erase(name);
    attempt(statement, [&] {
      read_variable(statement, place, for_steps);
      const Text value = Text::variable(name).with(place.scope.known);
      if (std::ranges::any_of(value.pieces, [&](const Piece& piece) {
            return piece.is_variable && later.contains(piece.text) &&
                   !place.values().is_parameter(piece.text);
          })) {
        give_up("a variable that uses one below it");
      }
    });
  }
}

void read_tools(const Call& call, Place& place) {
  Json tools = Json::array();
  for (const Tokens statement : call.body()) {
    const Call tool = Call::from(statement);
    add_once(tools, place.stage.tools[tool.name] = place.values().tool(tool.main("name")));
  }
  for (const Json& outer : place.stage.keys.value("tools", Json())) {
    add_once(tools, outer);
  }
  place.stage.keys["tools"] = tools;
}

bool is_cosmetic_option(const std::string& name) {
  static const std::set<std::string> names{"ansiColor",
                                           "disableRestartFromStage",
                                           "disableResume",
                                           "durabilityHint",
                                           "githubProjectProperty",
                                           "preserveStashes",
                                           "quietPeriod",
                                           "timestamps"};
  return names.contains(name);
}

void read_stage_option(const Call& option, Place& place) {
  Json& keys = place.stage.keys;
  if (option.name == "timeout") {
    keys["timeout"] = place.values().duration(option, "minutes");
  } else if (option.name == "retry") {
    option.allow({"count"});
    keys["retry"]["failure"] =
        std::clamp<std::uint32_t>(place.values().number(option.main("count")), 1, limits::retries) -
        1;
  } else if (option.name == "lock") {
    option.allow({"resource"});
    const std::string name = place.values().early(option.main("resource"));
    check_title("a lock", name);
    keys["lock"] = name;
  } else if (option.name == "skipDefaultCheckout") {
    if (!place.stage.is_shared &&
        (option.arguments.empty() || !option.arguments[0][0].is("false"))) {
      keys["checkout"] = false;
      place.stage.files = Files::none;
    }
  } else if (!is_cosmetic_option(option.name)) {
    give_up("the option " + option.name);
  }
}

void read_matrix_axes(const Call& axes, Place& place) {
  for (const Tokens statement : axes.body()) {
    const auto [name, values] = axis_in(statement, place);
    place.scope.axes.insert(name);
    place.stage.keys["matrix"][name] = values;
  }
}

void read_matrix_excludes(const Call& excludes, Place& place) {
  for (const Tokens exclude : excludes.body()) {
    std::vector<Json> combinations{Json::object()};
    for (const Tokens statement : Call::from(exclude).body()) {
      const auto [name, values] = axis_in(statement, place);
      if (combinations.size() * values.size() > limits::stages) {
        give_up("a matrix that is too large");
      }
      for (const Json& earlier : std::exchange(combinations, {})) {
        for (const std::string& value : values) {
          combinations.emplace_back(earlier)[name] = value;
        }
      }
    }
    for (const Json& combination : combinations) {
      add_once(place.stage.keys["exclude"], combination);
    }
  }
}

}  // namespace drover::import
