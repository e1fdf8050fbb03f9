// `drover completion`: a shell's script, and the answers that the script asks for at each Tab.
#include <unistd.h>

#include <cctype>
#include <csignal>

#include "config/wording.hpp"
#include "tools/cli/output.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/completion/scripts.hpp"
#include "tools/console/completion.hpp"
#include "tools/console/words.hpp"

namespace drover::cli {
namespace {

using console::Words;

constexpr unsigned patience_seconds = 5;

/// A command line as far as the cursor.
struct Typed {
  Words words;        ///< Without the program. The last is unfinished, and may be empty.
  std::string quote;  ///< The one that is open, if any.
  bool ends_in_backslash = false;
};

std::optional<Typed> read_line(const std::string& line) {
  constexpr char cursor = '\x01';
  for (const std::string quote : {"", "'", "\""}) {
    const auto split = result_of([&] { return console::split_words(line + cursor + quote); });
    if (split && split.value().size() > 1 && split.value().back().ends_with(cursor)) {
      Words words(split.value().begin() + 1, split.value().end());
      words.back().pop_back();
      const std::size_t backslashes = line.size() - (line.find_last_not_of('\\') + 1);
      return Typed{words, quote, backslashes % 2 == 1};
    }
  }
  return std::nullopt;
}

/// The line may name its own master.
Arguments connection_in(const Words& words) {
  Arguments arguments;
  for (std::size_t index = 0; index + 1 < words.size(); ++index) {
    for (const Parameter& option : connection_options()) {
      if (words[index] == option.name) {
        arguments.values[option.name] = {words[index + 1]};
      } else if (words[index].starts_with(option.name + "=")) {
        arguments.values[option.name] = {words[index].substr(option.name.size() + 1)};
      }
    }
  }
  return arguments;
}

/// Bash inserts what it is given as it is, so this is quoted. Nothing if the open quote can't hold
/// it.
std::optional<std::string> rest_for_bash(const Typed& typed, const std::string& match) {
  const std::string rest = match.substr(typed.words.back().size());
  if (!typed.quote.empty()) {
    const bool fits = rest.find_first_of(typed.quote == "'" ? "'" : "\"\\$`!") == std::string::npos;
    return fits ? std::optional(rest) : std::nullopt;
  }
  std::string quoted;
  bool is_escaped = typed.ends_in_backslash;
  for (const char character : rest) {
    const auto byte = static_cast<unsigned char>(character);
    const bool is_plain = byte >= 0x80 || std::isalnum(byte) != 0 ||
                          std::string_view("_-./+").find(character) != std::string_view::npos;
    quoted += std::exchange(is_escaped, false) || is_plain ? "" : "\\";
    quoted += character;
  }
  return quoted;
}

void print_matches(const Typed& typed, bool is_bash) {
  // A master that doesn't answer must not hold up a prompt.
  std::signal(SIGALRM, [](int) { ::_exit(0); });
  ::alarm(patience_seconds);
  const console::Lookup lookup = console::lookup_at_master(connection_in(typed.words));
  std::string lines;
  for (const std::string& match : console::complete(typed.words, lookup, false)) {
    if (const auto answer = is_bash ? rest_for_bash(typed, match) : match) {
      lines += *answer + "\n";
    }
  }
  ::alarm(0);
  print(lines);
}

}  // namespace

int complete_in_shell(const Arguments& arguments) {
  const std::string& shell = arguments.at("SHELL");
  if (shell != "bash" && shell != "zsh") {
    throw UsageError("there is completion for bash and zsh, and not for " + wording::quote(shell));
  }
  if (!arguments.has("--line")) {
    print(shell == "bash" ? completion::bash_script() : completion::zsh_script());
  } else if (const auto typed = read_line(arguments.at("--line"))) {
    print_matches(*typed, shell == "bash");
  }
  return 0;
}

}  // namespace drover::cli
