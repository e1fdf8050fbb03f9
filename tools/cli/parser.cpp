#include "tools/cli/parser.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "config/wording.hpp"
#include "messages/version.hpp"

namespace drover::cli {
namespace {

using Count = Parameter::Count;
using Kind = Command::Kind;

void add_parameter(CLI::App& app, const Parameter& parameter, Arguments& arguments) {
  const std::string key = parameter.long_name();
  const bool is_option = key.starts_with('-');
  const bool repeats = parameter.count == Count::any || parameter.count == Count::at_least_one;
  const CLI::callback_t keep = [&arguments, key](const CLI::results_t& values) {
    arguments.values[key] = values;
    return true;
  };
  CLI::Option* option = app.add_option(parameter.name, keep, parameter.help);
  option->type_name(parameter.value);
  option->required(parameter.count == Count::one || parameter.count == Count::at_least_one);
  option->multi_option_policy(repeats ? CLI::MultiOptionPolicy::TakeAll
                                      : CLI::MultiOptionPolicy::TakeLast);
  if (is_option && parameter.value.empty()) {
    option->expected(0)->disable_flag_override();
  } else if (!is_option && repeats) {
    option->expected(-1)->allow_extra_args();
  }
}

/// The library says "--labels: 1 required EXPR missing", or "json was given a disallowed flag
/// override".
std::string describe_mismatch(const std::string& said) {
  const std::string name = said.substr(0, said.find_first_of(": "));
  if (said.ends_with(" missing")) {
    return name + " needs a value";
  }
  return said.ends_with(" override") ? "--" + name + " takes no value" : said;
}

std::string describe_unknown_option(const std::string& word, const Command* command) {
  const std::string name = word.substr(0, word.find('='));
  std::vector<std::string> known{"--help"};
  if (command == nullptr) {
    known.emplace_back("--version");
  } else {
    for (const Parameter& parameter : command->parameters) {
      if (parameter.name.starts_with('-')) {
        known.push_back(parameter.long_name());
      }
    }
  }
  if (command == nullptr || command->kind != Kind::process) {
    std::ranges::transform(connection_options(), std::back_inserter(known), &Parameter::long_name);
  }
  if (std::ranges::count(known, name) > 0) {
    return name + " goes after the command's name";
  }
  return "there is no option " + wording::quote(name) + "; " +
         wording::suggest(name, {known.begin(), known.end()});
}

/// A shell makes an empty word of a variable that isn't set, and as a path that would mean ".".
std::string describe_empty_path(const Command& command, const Arguments& arguments) {
  for (const auto* parameters : {&command.parameters, &connection_options()}) {
    for (const Parameter& parameter : *parameters) {
      const std::string& what = parameter.value.empty() ? parameter.name : parameter.value;
      if ((what == "FILE" || what == "DIR") &&
          std::ranges::count(arguments.all(parameter.long_name()), "") > 0) {
        return parameter.long_name() + ": a path can't be empty";
      }
    }
  }
  return {};
}

class Grammar {
 public:
  explicit Grammar(Arguments& arguments) : arguments_(arguments) {
    root_.require_subcommand(0, 1);
    root_.get_formatter()->label("Subcommands", "Commands");
    root_.get_formatter()->label("SUBCOMMAND", "COMMAND");
    root_.get_formatter()->label("Positionals", "Operands");
    root_.group("Commands");
    root_.set_version_flag("--version", "drover " + std::string(program_version()));
    root_.footer("Each command has its own --help. To begin:\n  drover run -- echo hello");
    add_connection_options(root_);
    for (const Command& command : command_table()) {
      if (!arguments.in_console || command.is_in_console()) {
        add(command);
      }
    }
  }

  CLI::App& root() { return root_; }

  /// The most specific command that the words have named.
  const Command* chosen() const {
    const auto last = std::find_if(commands_.rbegin(), commands_.rend(),
                                   [](const auto& entry) { return entry.second->parsed(); });
    return last == commands_.rend() ? nullptr : last->first;
  }

  std::string describe_extras() const {
    const Command* command = chosen();
    const std::vector<std::string> extras = root_.remaining(true);
    const bool follows_dashes = extras.size() > 1 && extras.front() == "--";
    const std::string& word = extras[follows_dashes ? 1 : 0];
    const std::string prefix = command == nullptr ? "" : command->name + " ";
    std::vector<std::string_view> choices;
    for (const auto& [other, app] : commands_) {
      if (other->name == prefix + app->get_name()) {
        choices.emplace_back(app->get_name());
      }
    }
    if (word.starts_with('-') && !follows_dashes) {
      return describe_unknown_option(word, command);
    }
    if (!choices.empty()) {
      return "there is no command " + wording::quote(prefix + word) + "; " +
             wording::suggest(word, choices);
    }
    const bool takes_program = command != nullptr && command->kind == Kind::build;
    return wording::quote(word) + " is one word too many" +
           (takes_program ? "; put -- before a command to run" : "");
  }

 private:
  void add(const Command& command) {
    const std::size_t space = command.name.find(' ');
    CLI::App* parent =
        space == std::string::npos ? &root_ : root_.get_subcommand(command.name.substr(0, space));
    CLI::App* app = parent->add_subcommand(command.name.substr(space + 1), command.summary);
    app->require_subcommand(0, 1);
    app->footer("Example:\n  " + command.example);
    for (const Parameter& parameter : command.parameters) {
      add_parameter(*app, parameter, arguments_);
    }
    if (command.kind != Kind::process) {
      add_connection_options(*app);
    }
    commands_.emplace_back(&command, app);
  }

  void add_connection_options(CLI::App& app) {
    for (const Parameter& option : connection_options()) {
      add_parameter(app, option, arguments_);
    }
  }

  Arguments& arguments_;
  CLI::App root_{"drover runs builds on a farm of agents.", "drover"};
  std::vector<std::pair<const Command*, CLI::App*>> commands_;
};

Invocation parse_words(std::vector<std::string> words, const Arguments& inherited) {
  Invocation invocation{.arguments = inherited};
  Grammar grammar(invocation.arguments);
  try {
    std::ranges::reverse(words);
    grammar.root().parse(words);
  } catch (const CLI::CallForVersion& version) {
    invocation.help = std::string(version.what()) + "\n";
  } catch (const CLI::CallForHelp&) {
    if (grammar.chosen() == nullptr && grammar.root().remaining_size() > 0) {
      invocation.fault = grammar.describe_extras();
    } else {
      invocation.help = grammar.root().help();
    }
  } catch (const CLI::ArgumentMismatch& error) {
    invocation.fault = describe_mismatch(error.what());
  } catch (const CLI::ExtrasError&) {
    invocation.fault = grammar.describe_extras();
  } catch (const CLI::ParseError& error) {
    invocation.fault = error.what();
  }

  invocation.command = grammar.chosen();
  if (invocation.help.empty() && invocation.fault.empty()) {
    if (invocation.command == nullptr) {
      invocation.fault = "name a command, as in `drover run -- echo hello`";
    } else {
      invocation.fault = describe_empty_path(*invocation.command, invocation.arguments);
    }
  }
  return invocation;
}

}  // namespace

Invocation parse_command_line(std::vector<std::string> words, const Arguments& inherited) {
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const auto dashes = std::ranges::find(words, "--");
  Invocation invocation = parse_words({words.begin(), dashes}, inherited);
  if (dashes == words.end() || invocation.command == nullptr) {
    return invocation;
  }
  if (invocation.command->kind != Kind::build) {
    return parse_words(words, inherited);  // What follows "--" are operands, even with a dash.
  }
  invocation.arguments.program.assign(dashes + 1, words.end());
  return invocation;
}

}  // namespace drover::cli
