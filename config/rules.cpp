#include "config/rules.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/limits.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using wording::quote;

bool is_digit(char character) { return character >= '0' && character <= '9'; }

bool is_word_character(char character) {
  return is_digit(character) || character == '_' || (character >= 'a' && character <= 'z') ||
         (character >= 'A' && character <= 'Z');
}

bool is_expandable(const std::string& name) {
  return name.starts_with(tool_variable("")) || std::ranges::all_of(name, is_word_character);
}

void check_variable(std::string_view what, const std::string& name, const std::string& value) {
  if (name.empty() || name.size() > limits::variable_name_length || is_digit(name.front()) ||
      !std::ranges::all_of(name, is_word_character)) {
    refuse(fmt::format(
        "{}: {} can't name a variable; use 1 to {} letters, digits and \"_\", and no digit first",
        what, quote(name), limits::variable_name_length));
  }
  try {
    check_argument(name + "=" + value);
  } catch (const Error& error) {
    refuse(fmt::format("{}: {}", what, error.what()));
  }
}

}  // namespace

void check_name(std::string_view what, std::string_view name) {
  const auto is_allowed = [](char character) {
    return is_word_character(character) || character == '-' || character == '.';
  };
  if (name.empty() || name.size() > limits::name_length || !is_word_character(name.front()) ||
      !std::ranges::all_of(name, is_allowed)) {
    refuse(fmt::format(
        R"({} is not a valid {} name; use 1 to {} letters, digits, "_", "-" and ".", and neither )"
        R"("-" nor "." first)",
        quote(name), what, limits::name_length));
  }
}

void check_teams(const Teams& teams) {
  if (teams.names.size() > limits::teams) {
    refuse(fmt::format("name {} teams at most", limits::teams));
  }
  for (const std::string& team : teams.names) {
    check_name("team", team);
  }
}

void check_label(std::string_view label) {
  if (label.empty() || label.size() > limits::name_length || !wording::is_printable(label) ||
      label.find(',') != std::string_view::npos || label.front() == ' ' || label.back() == ' ') {
    refuse(fmt::format(
        "{} is not a valid label; use 1 to {} bytes of printable text, with no comma, and no space "
        "at either end",
        quote(label), limits::name_length));
  }
}

void check_argument(std::string_view argument) {
  if (argument.size() > limits::exec_string_bytes) {
    refuse(fmt::format("{} has {} bytes, and Linux hands a program at most {}; put it in a file",
                       quote(argument), argument.size(), limits::exec_string_bytes));
  }
  if (argument.find('\0') != std::string_view::npos) {
    refuse(quote(argument) + " holds a NUL character, which can't be handed to a program");
  }
  if (!wording::is_utf8(argument)) {
    refuse(quote(argument) + " is not UTF-8 text; convert it, or encode it as base64");
  }
}

void check_variables(std::string_view what, const Variables& variables) {
  if (variables.size() > limits::exec_list_length) {
    refuse(fmt::format("{}: there are {} variables, and the limit is {}", what, variables.size(),
                       limits::exec_list_length));
  }
  std::size_t bytes = 0;
  for (const auto& [name, value] : variables) {
    check_variable(what, name, value);
    bytes += name.size() + value.size();
  }
  if (bytes > limits::exec_list_bytes) {
    refuse(
        fmt::format("{}: the variables have {} bytes in all, and the limit is {}; put the large "
                    "ones in files",
                    what, bytes, describe_size(limits::exec_list_bytes)));
  }
}

void check_title(std::string_view what, std::string_view title) {
  if (title.empty() || title.size() > limits::title_bytes || !wording::is_printable(title)) {
    refuse(fmt::format("{} can't be {}; use 1 to {} bytes of printable text", quote(title), what,
                       limits::title_bytes));
  }
}

void check_glob(const std::string& glob) {
  if (glob.empty() || glob.starts_with('/') || glob.find('\0') != std::string::npos ||
      ("/" + glob + "/").find("/../") != std::string::npos) {
    refuse(R"(a glob is a path inside the workspace, such as "target/*.jar")");
  }
  if (glob.size() > limits::path_bytes) {
    refuse("a glob may have " + std::to_string(limits::path_bytes) + " bytes at most");
  }
}

void check_name_of_secret(const std::string& name) {
  if (!result_of([&] { check_variables("", {{name, ""}}); })) {
    refuse("give the name of a secret, such as GIT_TOKEN, and set it with `drover secrets set`");
  }
}

void check_mail_address(const std::string& address) {
  constexpr std::size_t longest = 254;
  const auto is_allowed = [](char letter) {
    return is_word_character(letter) ||
           std::string_view("@.-+'=&#$*/?^{|}~").find(letter) != std::string_view::npos;
  };
  if (address.size() > longest || !std::ranges::all_of(address, is_allowed) ||
      std::ranges::count(address, '@') != 1 || address.starts_with('@') || address.ends_with('@')) {
    refuse(quote(address) + " is not one plain address in ASCII, such as team@example.org");
  }
}

void check_choice(const std::string& name, const Parameter& parameter, const std::string& value) {
  const auto& choices = parameter.choices;
  if (!choices.empty() && std::ranges::count(choices, value) == 0) {
    refuse(fmt::format("the parameter {} can't be {}: {}", name, quote(value),
                       wording::suggest(value, {choices.begin(), choices.end()})));
  }
}

Variables fill_parameters(const Job& job, const Variables& given) {
  Variables filled = job.default_parameters();
  for (const auto& [name, value] : given) {
    if (!filled.contains(name)) {
      std::vector<std::string_view> known;
      for (const auto& parameter : job.parameters) {
        known.emplace_back(parameter.first);
      }
      refuse(fmt::format("job {} has no parameter {}: {}", quote(job.name), quote(name),
                         known.empty() ? "declare it under \"parameters\" in the job's file"
                                       : wording::suggest(name, known)));
    }
    check_choice(name, job.parameters.at(name), value);
    filled[name] = value;
  }
  check_variables("parameters", filled);
  return filled;
}

std::string tool_variable(const std::string& tool) { return "tool:" + tool; }

std::string expand_variables(std::string_view text, const Variables& variables) {
  std::string expanded;
  std::string_view rest = text;
  for (auto start = rest.find("${"); start != std::string_view::npos; start = rest.find("${")) {
    expanded += rest.substr(0, start);
    rest.remove_prefix(start + 2);
    const std::string name(rest.substr(0, rest.find_first_of("$}")));
    const auto variable = variables.find(name);
    if (variable == variables.end() || !is_expandable(name) ||
        !rest.substr(name.size()).starts_with('}')) {
      expanded += "${";
      continue;
    }
    expanded += variable->second;
    rest.remove_prefix(name.size() + 1);
    if (expanded.size() > limits::exec_string_bytes) {
      refuse(fmt::format("{} grows past the {} bytes that Linux hands a program; use a file",
                         quote(text), limits::exec_string_bytes));
    }
  }
  return expanded += rest;
}

}  // namespace drover
