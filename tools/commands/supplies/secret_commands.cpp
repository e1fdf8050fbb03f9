// `drover secrets`.
#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "config/limits.hpp"
#include "config/units.hpp"
#include "tools/cli/cells.hpp"
#include "tools/cli/input.hpp"
#include "tools/cli/remote.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/supplies/named_by_jobs.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::cli {
namespace {

std::string read_input() {
  std::string text;
  while (text.size() <= limits::secret_bytes + 2) {  // With a line end.
    if (!read_more_input(text)) {
      return text;
    }
  }
  throw Error(Error::Kind::too_large,
              fmt::format("a secret may have {} at most", describe_size(limits::secret_bytes)));
}

std::string read_secret(const Arguments& arguments) {
  if (::isatty(STDIN_FILENO) == 1) {
    const CatchSignals signals;
    const Unechoed unechoed;
    say("type the secret, which isn't shown, then Enter and Ctrl-D");
    return read_input();
  }
  if (arguments.in_console) {
    throw UsageError("the value comes from standard input, which holds the console's commands");
  }
  return read_input();
}

/// The end of a single line comes from echo or Enter. That of a longer text, such as a key, counts.
std::string without_stray_line_end(std::string text) {
  if (text.ends_with('\n') && text.find('\n') == text.size() - 1) {
    text.resize(text.size() - (text.ends_with("\r\n") ? 2 : 1));
  }
  return text;
}

Table::Row secret_row(const Json& secret) {
  return {cell(secret.at("name")), age_cell(secret.at("set_at")), cell(secret.at("jobs")),
          cell(secret.at("mirrors")), cell(secret.value("team", Json()))};
}

}  // namespace

int list_secrets(const Arguments& arguments) {
  return print_listing(arguments, Remote(arguments).get("/secrets"),
                       {"SECRET", "SET", "JOBS", "MIRRORS", "TEAM"}, secret_row);
}

int set_secret(const Arguments& arguments) {
  Remote master(arguments);
  master.tell("PUT", path_of_named("secrets", arguments),
              without_stray_line_end(read_secret(arguments)));
  return 0;
}

int remove_secret(const Arguments& arguments) {
  return remove_and_name_users("secrets", arguments);
}

}  // namespace drover::cli
