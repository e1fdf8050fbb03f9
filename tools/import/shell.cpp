#include "tools/import/shell.hpp"

#include <re2/re2.h>

#include <boost/algorithm/string.hpp>

#include "tools/import/yaml.hpp"

namespace drover::import {
namespace {

bool has(std::string_view text, const RE2& pattern) {
  return RE2::PartialMatch(re2::StringPiece(text.data(), text.size()), pattern);
}

bool is_for_shell(const std::string& script) {
  static const RE2 shell(R"(\A#![^\n]*\b(ba|da|k|z)?sh\b)");
  return !script.starts_with("#!") || has(script, shell);
}

/// Follows a script's quotes as far as is needed to tell what the next word stands in.
class Script {
 public:
  enum class Context : std::uint8_t { bare, single, doubled, comment, document, literal_document };

  void add(const std::string& letters) {
    for (const char letter : letters) {
      text += letter;
      if (letter == '\n') {
        end_line();
      }
      if (context() == Context::bare && !is_escaped_ &&
          std::string_view(";&|\n").find(letter) != std::string_view::npos) {
        end_command();
      }
      if (!std::exchange(is_escaped_, false)) {
        follow(letter);
      }
    }
  }

  void add_variable(const std::string& name) {
    if (name.starts_with("tool:")) {  // drover pastes these too.
      text += "${" + name + "}";
      return;
    }
    if (!is_for_shell(text) || context() == Context::literal_document || is_escaped_ ||
        text.ends_with('$') || text.ends_with("${") || assigned_.contains(name)) {
      give_up("a Groovy value where the script's own variable would differ");
    }
    text += context() == Context::single ? "'\"${" + name + "}\"'" : "${" + name + "}";
  }

  /// Whether the shell would have taken some of this value for its own syntax.
  bool would_parse(const std::string& value) const {
    static const RE2 bare(R"(["'`$\\;|&<>()#\n]|\A~|\A\w+=\S* )");
    switch (context()) {
      case Context::bare:
        return has(value, bare);
      case Context::single:
        return value.find('\'') != std::string::npos;
      case Context::doubled:
      case Context::document:
        return value.find_first_of("\"`$\\") != std::string::npos;
      case Context::literal_document:
        return true;
      case Context::comment:
        break;
    }
    return false;
  }

  std::string text;
  bool has_text_over_lines = false;  ///< Then its indentation counts.

 private:
  Context context() const { return contexts_.back(); }

  void follow(char letter) {
    using enum Context;
    const bool is_open = context() == bare || context() == doubled;
    const char before = text.size() > 1 ? text[text.size() - 2] : '\n';
    if (letter == '\\' && (is_open || context() == document)) {
      is_escaped_ = true;
    } else if ((context() == single && letter == '\'') || (context() == doubled && letter == '"') ||
               (context() == bare && letter == ')' && contexts_.size() > 1)) {
      contexts_.pop_back();
    } else if (is_open && letter == '(' && (before == '$' || context() == bare)) {
      contexts_.push_back(bare);
    } else if (context() == bare && (letter == '\'' || letter == '"')) {
      contexts_.push_back(letter == '"' ? doubled : single);
    } else if (context() == bare && letter == '#' &&
               std::isspace(static_cast<unsigned char>(before)) != 0) {
      contexts_.push_back(comment);
    }
  }

  void end_line() {
    using enum Context;
    static const RE2 opening(R"((?:^|[^<])<<-?\s*(['"\\]?)(\w+))");
    const std::string line = text.substr(std::exchange(line_start_, text.size()));
    std::string first;
    if (context() == comment ||
        (context() >= document && boost::trim_copy(line) == end_of_document_)) {
      contexts_.pop_back();
    } else if (context() == bare && RE2::PartialMatch(line, opening, &first, &end_of_document_)) {
      contexts_.push_back(first.empty() ? document : literal_document);
    }
    static const RE2 split_word(R"(\S\\\n\z)");
    has_text_over_lines = has_text_over_lines || context() != bare || has(line, split_word);
  }

  /// An assignment before a command's name is only that command's.
  void end_command() {
    static const RE2 assignment(
        R"((?s)\A\s*(?:(?:then|do|else)\s+)?(?:(?:export|local)\s+)?(\w+)=(\S*|["'`$].*["'`)])\s*[;&|]?\z)");
    static const RE2 loop(R"(\b(?:for|read(?: -r)?)\s+(\w+))");
    const std::string command = text.substr(std::exchange(command_start_, text.size()));
    std::string name;
    std::string value;
    if ((RE2::PartialMatch(command, assignment, &name, &value) && !boost::contains(value, name)) ||
        RE2::PartialMatch(command, loop, &name)) {
      assigned_.insert(name);
    }
  }

  std::vector<Context> contexts_{Context::bare};
  bool is_escaped_ = false;
  std::size_t line_start_ = 0;
  std::size_t command_start_ = 0;
  std::string end_of_document_;
  std::set<std::string> assigned_;
};

/// The values that it is known to have.
std::vector<std::string> values_of_parameter(const Draft& draft, const std::string& name) {
  const Json parameter =
      draft.keys.contains("parameters") ? draft.keys["parameters"].value(name, Json("")) : "";
  return parameter.is_object()
             ? parameter.value("choices", std::vector{parameter.value("default", "")})
             : std::vector{parameter.get<std::string>()};
}

void check_own_variables(const std::string& script, const Scope& scope, Draft& draft) {
  static const RE2 reference(R"(\$\{?([A-Z_]+)\b)");
  re2::StringPiece rest(script);
  for (std::string name; RE2::FindAndConsume(&rest, reference, &name);) {
    draft.needs_source = draft.needs_source || is_of_source(name);
    if (is_jenkins_only(name) && !scope.has(name) && !boost::contains(script, name + "=") &&
        !draft.keys.value("parameters", Json::object()).contains(name)) {
      give_up("the variable " + name);
    }
  }
}

/// The lines that give a script the step's `folder` and `env`.
std::string setting_of(const Json& step) {
  const auto word = [](std::string spelled) {
    RE2::GlobalReplace(&spelled, R"(["`\\$])", R"(\\\0)");
    RE2::GlobalReplace(&spelled, R"(\\(\$\{(tool:)?[\w.-]+\}))", R"(\1)");
    return "\"" + spelled + "\"";
  };
  std::string lines;
  if (step.contains("folder")) {
    lines = "mkdir -p " + word(step["folder"]) + "; cd " + word(step["folder"]) + "\n";
  }
  for (const Json environment = step.value("env", Json::object());
       const auto& [name, value] : environment.items()) {
    lines += "export " + name + "=" + word(value) + "\n";
  }
  return lines;
}

}  // namespace

std::string script_of(const Text& text, const Scope& scope, Draft& draft) {
  Script script;
  const auto add = [&](const Piece& piece) {
    if (!piece.is_variable) {
      return script.add(piece.text);
    }
    if (std::ranges::any_of(values_of_parameter(draft, piece.text), [&](const std::string& value) {
          return !value.empty() && script.would_parse(value);
        })) {
      give_up("a parameter that holds a shell's syntax");
    }
    script.add_variable(piece.text);
  };
  for (const Piece& piece : text.pieces) {
    const Text value = Text{{piece}}.with(scope.known);
    const bool is_syntax = std::ranges::any_of(value.pieces, [&](const Piece& part) {
      return !part.is_variable && script.would_parse(part.text);
    });
    std::ranges::for_each(is_syntax ? value.pieces : std::vector{piece}, add);
    draft.spend(is_syntax ? value.spelled().size() : 0);
  }
  if (script.text.find('\0') != std::string::npos) {
    give_up("a script with a NUL character");
  }
  check_own_variables(script.text, scope, draft);

  const bool has_interpreter = script.text.starts_with("#!");
  std::string whole = script.text.substr(
      script.text.find_last_of('\n', script.text.find_first_not_of(" \t\n")) + 1);
  const std::string head = has_interpreter ? whole.substr(0, whole.find('\n') + 1) : "";
  if (!script.has_text_over_lines && is_for_shell(script.text)) {
    whole = head + dedented(whole.substr(head.size()));
  }
  while (!has_interpreter && whole.starts_with("#!")) {  // Jenkins has taken it for a comment.
    whole.erase(0, std::min(whole.find('\n'), whole.size() - 1) + 1);
  }
  boost::trim_right(whole);
  return whole.empty() ? "true" : whole;
}

std::string shell_word(const Text& text) {
  if (!text.has_variables()) {
    return shell_word(text.spelled());
  }
  std::string word = "\"";
  for (Piece piece : text.pieces) {
    if (!piece.is_variable) {
      RE2::GlobalReplace(&piece.text, R"(["`$\\])", R"(\\\0)");
    }
    word += Text{{piece}}.spelled();
  }
  return word + "\"";
}

std::string with_prologue(const std::vector<std::string>& lines, std::string script) {
  if (lines.empty()) {
    return script;
  }
  if (!is_for_shell(script)) {
    give_up("a script for another interpreter than the shell, in this place");
  }
  return script.insert(script.starts_with("#!") ? script.find('\n') + 1 : 0,
                       boost::join(lines, "\n") + "\n");
}

std::string joined_script(const Json& steps) {
  static const RE2 lasting(
      R"(\b(cd|export|exit|exec|set|source|trap|umask|unset|eval)\b|(^|[\s;&])(\w+=|\. ))");
  std::vector<std::string> parts;
  for (const Json& step : steps) {
    std::string script = step.value("sh", "#!");
    if (script.starts_with("#!") || step.contains("timeout")) {
      give_up("steps that can't be one script, in this place");
    }
    const std::string setting = setting_of(step);
    // A script's last command can fail it where `sh -e` alone would go on, as in `a && b`.
    const bool is_apart =
        steps.size() > 1 && (!setting.empty() || has(script, lasting) ||
                             boost::contains(script, "&&") || script.starts_with('!'));
    parts.push_back(is_apart ? "(\n" + setting + script + "\n)" : setting + script);
  }
  return boost::join(parts, "\n");
}

}  // namespace drover::import
