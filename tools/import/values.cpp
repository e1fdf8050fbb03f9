#include "tools/import/values.hpp"

#include <boost/algorithm/string.hpp>
#include <charconv>

#include "config/rules.hpp"
#include "config/units.hpp"
#include "tools/import/limits.hpp"
#include "tools/import/yaml.hpp"

namespace drover::import {
namespace {

using enum Token::Kind;

const std::set<std::string> given_variables{
    "BUILD_ID",        "BUILD_NUMBER", "BUILD_TAG", "BUILD_URL",    "CI",
    "EXECUTOR_NUMBER", "HOME",         "JAVA_HOME", "JOB_NAME",     "JOB_URL",
    "MAVEN_HOME",      "NODE_LABELS",  "NODE_NAME", "PATH",         "PWD",
    "STAGE_NAME",      "USER",         "WORKSPACE", "WORKSPACE_TMP"};

bool is_call_without_arguments(Tokens tokens) {
  return tokens.size() >= 2 && tokens.back().kind == round && tokens.back().children.empty();
}

Text without_indent(Text text) {
  std::string marked;
  for (const auto& [letters, is_variable] : text.pieces) {
    marked +=
        is_variable ? std::string(1, '\0') : boost::erase_all_copy(letters, std::string(1, '\0'));
  }
  std::erase_if(text.pieces, [](const Piece& piece) { return !piece.is_variable; });
  std::vector<std::string> parts;
  boost::split(parts, dedented(marked), [](char letter) { return letter == '\0'; });
  Text whole = Text::plain(parts.front());
  for (std::size_t index = 1; index < parts.size(); ++index) {
    whole.append({{text.pieces.at(index - 1)}});
    whole.append(Text::plain(parts[index]));
  }
  return whole;
}

}  // namespace

bool is_jenkins_only(const std::string& name) {
  static const std::set<std::string> names{"BRANCH_IS_PRIMARY",
                                           "BUILD_DISPLAY_NAME",
                                           "BUILD_TIMESTAMP",
                                           "BUILD_USER",
                                           "BUILD_USER_ID",
                                           "CHANGE_AUTHOR",
                                           "CHANGE_AUTHOR_EMAIL",
                                           "CHANGE_FORK",
                                           "CHANGE_TITLE",
                                           "CHANGE_URL",
                                           "GIT_AUTHOR_EMAIL",
                                           "GIT_AUTHOR_NAME",
                                           "GIT_LOCAL_BRANCH",
                                           "GIT_PREVIOUS_COMMIT",
                                           "GIT_PREVIOUS_SUCCESSFUL_COMMIT",
                                           "GIT_URL",
                                           "HUDSON_HOME",
                                           "HUDSON_URL",
                                           "JENKINS_HOME",
                                           "JENKINS_URL",
                                           "JOB_BASE_NAME",
                                           "RUN_DISPLAY_URL",
                                           "SVN_REVISION",
                                           "TAG_DATE"};
  return names.contains(name);
}

bool is_of_source(const std::string& name) {
  static const std::set<std::string> names{"BRANCH_NAME", "CHANGE_BRANCH", "CHANGE_ID",
                                           "CHANGE_TARGET", "TAG_NAME"};
  return names.contains(name);
}

std::vector<std::string> split_list(const std::string& text, const char* separators) {
  std::vector<std::string> items;
  for (std::string& item : boost::split(items, text, boost::is_any_of(separators))) {
    boost::trim(item);
  }
  std::erase(items, "");
  return items;
}

Text Values::text(Tokens expression) const {
  if (expression.size() > limits::import_expression_tokens) {
    give_up("a Groovy expression");
  }
  if (const auto sides = split(expression, "?:"); sides.size() == 2) {
    return with_default(sides[0], sides[1]);
  }
  const std::vector<Tokens> operands = split(expression, "+");
  const auto is_of_kind = [](Token::Kind kind, Tokens one) {
    return one.size() == 1 && one[0].kind == kind;
  };
  if (operands.size() > 1 && !is_of_kind(string, operands[0]) && !is_of_kind(string, operands[1])) {
    give_up("a Groovy expression");  // It may add numbers.
  }
  Text whole;
  for (const Tokens one : operands) {
    whole.append(operand(one));
  }
  draft_.spend(whole.spelled().size());
  return whole;
}

/// A variable that Jenkins might have had from outside becomes a parameter.
Text Values::with_default(Tokens variable, Tokens fallback) const {
  const std::string name = variable.size() == 3 && variable[0].is("env") ? variable[2].text : "";
  if (name.empty() || scope_.has(name) || is_parameter(name) || is_of_source(name) ||
      is_jenkins_only(name) || given_variables.contains(name) || name.starts_with("GIT_")) {
    give_up("a Groovy expression");
  }
  const std::string value = constant(fallback);
  check_variables("parameters", {{name, value}});
  draft_.keys["parameters"][name] = value;
  return Text::variable(name);
}

Text Values::operand(Tokens tokens) const {
  const Token none;
  const Token& first = tokens.empty() ? none : tokens.front();
  if (tokens.size() == 1 && first.kind == string) {
    Text whole;
    for (const Token& part : first.children) {
      whole.append(part.kind == round ? text(part.children) : Text::plain(part.text));
    }
    return whole;
  }
  if (tokens.size() == 1 && first.kind == round) {
    return text(first.children);
  }
  if (tokens.size() == 1 &&
      (first.kind == Token::Kind::number || first.is("true") || first.is("false"))) {
    return Text::plain(first.text);
  }
  if (tokens.size() == 1 && first.kind == word && !first.is("null")) {
    return member("", first.text);
  }
  if (tokens.size() == 3 && first.kind == word && tokens[1].is(".") && tokens[2].kind == word) {
    return member(first.text, tokens[2].text);
  }
  if (tokens.size() == 2 && first.kind == word && tokens[1].kind == square) {
    return member(first.text, constant(tokens[1].children));
  }
  if (first.is("pwd") && tokens.size() == 2 && is_call_without_arguments(tokens)) {
    Text path = Text::variable("WORKSPACE");
    path.append(Text::plain(scope_.folder.empty() ? "" : "/" + scope_.folder));
    return path;
  }
  if (first.is("tool")) {
    const std::string name = tool(Call::from(tokens).main("name"));
    add_once(owner_["tools"], name);
    return Text::variable("tool:" + name);
  }
  if ((tokens.size() == 4 || tokens.size() == 6) && is_call_without_arguments(tokens) &&
      tokens.last(3)[0].is(".")) {
    return method_of(tokens.first(tokens.size() - 3), tokens.last(2)[0].text);
  }
  give_up("a Groovy expression");
}

Text Values::method_of(Tokens receiver, const std::string& method) const {
  Text value = operand(receiver);
  if (method == "toString") {
    return value;
  }
  static const std::map<std::string, std::string (*)(const std::string&)> methods{
      {"toLowerCase", [](const std::string& one) { return boost::to_lower_copy(one); }},
      {"toUpperCase", [](const std::string& one) { return boost::to_upper_copy(one); }},
      {"trim", [](const std::string& one) { return boost::trim_copy(one); }}};
  if (method == "stripIndent") {
    return without_indent(value);
  }
  value = value.with(scope_.known);
  if (!methods.contains(method) || value.has_variables()) {
    give_up("a Groovy expression");
  }
  return Text::plain(methods.at(method)(value.spelled()));
}

Text Values::member(const std::string& object, const std::string& name) const {
  if (object.empty() && draft_.constants.contains(name)) {
    return draft_.constants.at(name);
  }
  if (object.empty() && draft_.groovy_names.contains(name) && !scope_.has(name)) {
    give_up("a Groovy variable");
  }
  if (object == "params" && scope_.known.contains(name)) {
    give_up("a parameter that a variable hides");
  }
  if (object == "params" && !is_parameter(name) && !scope_.has(name)) {
    check_variables("parameters", {{name, ""}});
    draft_.keys["parameters"][name] = "";
    draft_.note("the file uses a parameter " + name +
                " that it doesn't declare; give that its default");
  }
  if (object.empty() || object == "env" || object == "params") {
    return variable(name);
  }
  static const std::map<std::string, std::string> of_build{{"absoluteUrl", "BUILD_URL"},
                                                           {"id", "BUILD_NUMBER"},
                                                           {"number", "BUILD_NUMBER"},
                                                           {"projectName", "JOB_NAME"}};
  if (object != "currentBuild" || !of_build.contains(name)) {
    give_up(object == "currentBuild" ? "currentBuild." + name : "a Groovy expression");
  }
  return Text::variable(of_build.at(name));
}

Text Values::variable(const std::string& name) const {
  check_variables("an expression", {{name, ""}});
  if (scope_.has(name) || is_parameter(name)) {
    return Text::variable(name);
  }
  if (name == "JOB_BASE_NAME" || name == "RUN_DISPLAY_URL") {
    return Text::variable(name == "JOB_BASE_NAME" ? "JOB_NAME" : "BUILD_URL");
  }
  if (is_jenkins_only(name)) {
    give_up("the variable " + name);
  }
  draft_.needs_source = draft_.needs_source || is_of_source(name);
  if (!given_variables.contains(name) && !is_of_source(name) && name != "GIT_COMMIT" &&
      name != "GIT_BRANCH" && !draft_.groovy_names.contains(name)) {
    draft_.expect_variable(name);
  }
  return Text::variable(name);
}

std::string Values::tool(Tokens name) const {
  Text value = text(name).with(scope_.known);
  if (value.pieces.size() == 1 && value.has_variables() && is_parameter(value.pieces[0].text)) {
    const Json parameter = draft_.keys["parameters"][value.pieces[0].text];
    if (parameter.is_string() && !parameter.get<std::string>().empty()) {
      draft_.note("a tool can't be chosen by a parameter, so it is the default of " +
                  value.pieces[0].text);
      value = Text::plain(parameter);
    }
  }
  if (value.has_variables()) {
    give_up("a tool that is named by a variable");
  }
  return draft_.tool(value.spelled());
}

bool Values::is_parameter(const std::string& name) const {
  return draft_.keys.contains("parameters") && draft_.keys["parameters"].contains(name);
}

std::string Values::early(Tokens expression) const {
  const Text value = text(expression).with(scope_.known);
  for (const auto& [name, is_variable] : value.pieces) {
    if (is_variable && !is_parameter(name) && !is_of_source(name) && !scope_.axes.contains(name)) {
      give_up("a variable where only parameters and a matrix are known");
    }
  }
  return value.spelled();
}

std::string Values::constant(Tokens expression) const {
  const Text value = text(expression).with(scope_.known);
  if (value.has_variables()) {
    give_up("a variable where a fixed value is needed");
  }
  return value.spelled();
}

std::uint32_t Values::number(Tokens expression) const {
  const std::string digits = constant(expression);
  std::uint32_t value = 0;
  const auto [end, fault] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (fault != std::errc() || *end != '\0') {
    give_up("something else where a number is needed");
  }
  return value;
}

std::string Values::duration(const Call& call, const std::string& usual_unit) const {
  call.allow({"time", "unit"});
  const std::string unit = call.find("unit") ? constant(call.at("unit")) : usual_unit;
  const Duration time = parse_duration(std::to_string(number(call.main("time"))) + " " + unit);
  if (time == Duration()) {
    give_up("a time of zero");
  }
  return spell_duration(time);
}

}  // namespace drover::import
