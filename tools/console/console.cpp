#include "tools/console/console.hpp"

#include <unistd.h>

#include "messages/build.hpp"
#include "tools/cli/homes.hpp"
#include "tools/cli/input.hpp"
#include "tools/cli/output.hpp"
#include "tools/console/prompt.hpp"
#include "tools/console/watch.hpp"
#include "tools/console/words.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::console {
namespace {

constexpr std::size_t line_limit = mebibyte;

constexpr std::string_view own_help = R"(Only in the console:
  watch [--every TIME] [--times N] COMMAND
                Repeat a command that lists or shows something, every 2s until Ctrl-C
  help [COMMAND]
                Explain a command. Leave out the "drover" of its example
  exit          Leave, as Ctrl-D does

Tab completes a word, Up and Down recall lines, and Ctrl-R searches them.
)";

/// Standard input by lines.
class Lines {
 public:
  std::optional<std::string> next() {
    while (unread_.find('\n') == std::string::npos && read_more()) {
    }
    if (unread_.empty()) {
      return std::nullopt;
    }
    std::string line = unread_.substr(0, unread_.find('\n'));
    unread_.erase(0, line.size() + 1);
    return line;
  }

 private:
  bool read_more() {
    if (unread_.size() > line_limit) {
      throw Error(Error::Kind::too_large, "a line of the console may take 1 MiB at most");
    }
    return cli::read_more_input(unread_);
  }

  std::string unread_;
};

class Console {
 public:
  explicit Console(cli::Arguments arguments) : arguments_(std::move(arguments)) {
    arguments_.in_console = true;
    if (const auto file = arguments_.find("--token-file")) {
      arguments_.tokens[*file] = cli::read_token_file(*file);
    }
  }

  int read_pipe() {
    Lines lines;
    while (obey(lines.next())) {
      if (was_caught(SIGINT) || was_caught(SIGTERM)) {  // By `run`, to cancel its build first.
        return exit_cancelled;
      }
    }
    return has_failed_ ? cli::exit_failed : 0;
  }

  int converse() {
    const CatchSignals interrupts({SIGINT});
    Prompt prompt(cli::default_home("console-history"), lookup_at_master(arguments_));
    cli::print(
        "Type help for the commands, Tab to complete a word, and exit or Ctrl-D to leave.\n");
    while (!was_caught(SIGTERM)) {
      try {
        if (!obey(prompt.next())) {
          return 0;
        }
      } catch (const Interrupted&) {
        cli::print("\n");
      }
    }
    return exit_cancelled;
  }

 private:
  /// False at the end.
  bool obey(const std::optional<std::string>& line) {
    const auto words = result_of([&] { return split_words(line.value_or("exit")); });
    if (!words) {
      cli::say(words.error().what());
      has_failed_ = true;
    } else if (!words.value().empty()) {
      if (words.value().front() == "exit" || words.value().front() == "quit") {
        return false;
      }
      has_failed_ = execute(words.value()) != 0 || has_failed_;
    }
    return true;
  }

  int execute(const Words& words) const {
    if (words == Words{"help", "watch"} || words == Words{"watch", "--help"} ||
        words == Words{"help", "exit"}) {
      cli::print(own_help);
      return 0;
    }
    if (words.front() == "watch") {
      try {
        return watch({words.begin() + 1, words.end()}, arguments_);
      } catch (const cli::UsageError& error) {
        cli::say(std::string(error.what()) + " (see `help watch`)");
        return cli::exit_usage;
      }
    }
    const int status = cli::execute(words, arguments_);
    if (words == Words{"help"}) {
      cli::print("\n" + std::string(own_help));
    }
    return status;
  }

  cli::Arguments arguments_;
  bool has_failed_ = false;
};

}  // namespace

int run_console(const cli::Arguments& arguments) {
  Console console(arguments);
  return ::isatty(STDIN_FILENO) == 1 ? console.converse() : console.read_pipe();
}

}  // namespace drover::console
