#include "tools/console/console.hpp"

#include <poll.h>
#include <unistd.h>

#include <array>

#include "actors/platform/file.hpp"
#include "messages/build.hpp"
#include "tools/cli/homes.hpp"
#include "tools/cli/output.hpp"
#include "tools/console/words.hpp"
#include "tools/http/interrupts.hpp"

namespace drover::console {
namespace {

constexpr std::size_t line_limit = mebibyte;

/// Standard input by lines, in a way that Ctrl-C can interrupt.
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
    wait_until_ready(STDIN_FILENO, POLLIN);
    std::array<char, 4096> room{};
    const ssize_t count = ::read(STDIN_FILENO, room.data(), room.size());
    if (count < 0) {
      throw_errno("can't read standard input");
    }
    unread_.append(room.data(), static_cast<std::size_t>(count));
    return count > 0;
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
    while (take_line()) {
      if (was_caught(SIGINT) || was_caught(SIGTERM)) {  // By `run`, to cancel its build first.
        return exit_cancelled;
      }
    }
    return has_failed_ ? cli::exit_failed : 0;
  }

  int converse() {
    const CatchSignals interrupts({SIGINT});
    cli::print("Type help for the commands, and exit or Ctrl-D to leave.\n");
    for (bool goes_on = true; goes_on;) {
      try {
        cli::print("drover> ");
        goes_on = take_line();
      } catch (const Interrupted&) {
        cli::print("\n");
      }
      if (was_caught(SIGTERM)) {
        return exit_cancelled;
      }
    }
    cli::print("\n");
    return 0;
  }

 private:
  /// False at the end.
  bool take_line() {
    const auto line = lines_.next();
    const auto words = attempt([&] { return split_words(line.value_or("exit")); });
    if (!words) {
      cli::say(words.error().what());
      has_failed_ = true;
    } else if (!words.value().empty()) {
      if (words.value().front() == "exit" || words.value().front() == "quit") {
        return false;
      }
      has_failed_ = cli::execute(words.value(), arguments_) != 0 || has_failed_;
    }
    return true;
  }

  cli::Arguments arguments_;
  Lines lines_;
  bool has_failed_ = false;
};

}  // namespace

int run_console(const cli::Arguments& arguments) {
  Console console(arguments);
  return ::isatty(STDIN_FILENO) == 1 ? console.converse() : console.read_pipe();
}

}  // namespace drover::console
