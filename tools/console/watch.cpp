#include "tools/console/watch.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "actors/platform/diagnostics.hpp"
#include "actors/platform/file.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "messages/build.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/parser.hpp"
#include "tools/console/terminal.hpp"
#include "tools/console/words.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::console {
namespace {

using namespace std::chrono_literals;
using Words = std::vector<std::string>;

/// While this lives, standard output and error go to memory.
class Capture {
 public:
  Capture() {
    if (!memory_ || !output_ || !errors_) {
      throw_errno("can't hold a command's output");
    }
    ::dup2(memory_.get(), STDOUT_FILENO);
    ::dup2(memory_.get(), STDERR_FILENO);
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture() {
    ::dup2(output_.get(), STDOUT_FILENO);
    ::dup2(errors_.get(), STDERR_FILENO);
  }

  std::string text() const { return read_file(fmt::format("/proc/self/fd/{}", memory_.get())); }

 private:
  Fd memory_{memory_file("")};
  Fd output_{::dup(STDOUT_FILENO)};
  Fd errors_{::dup(STDERR_FILENO)};
};

/// Draws over the last frame, so that nothing flickers. The terminal cuts long lines.
std::string frame_of(const std::string& text, std::size_t rows) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    lines.push_back(line);
  }
  if (const std::size_t room = std::max(rows, std::size_t{3}) - 1; lines.size() > room) {
    lines[room - 1] = fmt::format("and {} more lines", lines.size() - room + 1);
    lines.resize(room);
  }
  std::string frame = "\x1b[H\x1b[?7l";
  for (const std::string& line : lines) {
    frame += "\x1b[K" + line + "\n";
  }
  return frame + "\x1b[J\x1b[?7h";
}

/// Takes `watch`'s own options off the front.
cli::Arguments take_options(Words& words) {
  cli::Arguments options;
  while (!words.empty() && words[0].starts_with('-')) {
    const std::string name = words[0].substr(0, words[0].find('='));
    const bool is_joined = name != words[0];
    if (name != "--every" && name != "--times") {
      throw cli::UsageError("watch has no option " + wording::quote(name));
    }
    if (!is_joined && words.size() == 1) {
      throw cli::UsageError(name + " needs a value");
    }
    options.values[name] = {is_joined ? words[0].substr(name.size() + 1) : words[1]};
    words.erase(words.begin(), words.begin() + (is_joined ? 1 : 2));
  }
  return options;
}

/// The commands that show something, and then end, are those that can show it as JSON.
void check_watchable(const Words& words, const cli::Arguments& inherited) {
  if (words.empty()) {
    throw cli::UsageError("name a command to watch, as in `watch agents`");
  }
  const cli::Invocation invocation = cli::parse_command_line(words, inherited);
  if (!invocation.fault.empty()) {
    throw cli::UsageError(invocation.fault);
  }
  const auto is_json = [](const cli::Parameter& parameter) { return parameter.name == "--json"; };
  const auto writes = [&](const cli::Parameter& parameter) {
    return parameter.writes && invocation.arguments.has(parameter.long_name());
  };
  if (invocation.command == nullptr ||
      std::ranges::any_of(invocation.command->parameters, writes) ||
      std::ranges::none_of(invocation.command->parameters, is_json)) {
    throw cli::UsageError(
        "watch repeats only commands that list or show something; for a log, use `logs --follow`");
  }
}

}  // namespace

int watch(Words words, const cli::Arguments& inherited) {
  const cli::Arguments options = take_options(words);
  Duration interval = 2s;
  options.read("--every", interval, parse_duration);
  if (interval < 100ms || interval > 24h) {
    throw cli::UsageError("--every must be from 100ms to 1d");
  }
  const auto times = options.number("--times", 1);
  check_watchable(words, inherited);

  const bool in_place = ::isatty(STDOUT_FILENO) == 1;
  const std::string title =
      fmt::format("Every {}: {}\n\n", spell_duration(interval), printable(join_words(words)));
  for (std::uint64_t round = 1;; ++round) {
    std::optional<Capture> capture;
    if (in_place) {
      capture.emplace();
    }
    const int status = cli::execute(words, inherited);
    if (status == exit_cancelled) {
      throw Interrupted{};
    }
    if (capture) {
      const std::string text = title + capture->text();
      capture.reset();
      cli::print(frame_of(text, size_of_terminal(STDOUT_FILENO).rows));
    }
    if (round == times) {
      return status;
    }
    pause_for(interval);
  }
}

}  // namespace drover::console
