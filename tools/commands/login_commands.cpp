// `login` and `logout`.

#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "tools/cli/homes.hpp"
#include "tools/cli/input.hpp"
#include "tools/cli/login.hpp"
#include "tools/cli/output.hpp"
#include "tools/commands/commands.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::cli {
namespace {

/// More than any token takes, so that clean_token is the one to refuse a long text.
constexpr std::size_t read_limit = 8192;

/// A terminal gives one line, and anything else all that it has.
std::string read_input(bool is_terminal) {
  std::string text;
  while (text.size() < read_limit && !(is_terminal && text.ends_with('\n')) &&
         read_more_input(text)) {
  }
  return text;
}

std::string ask_for_token(const http::Url& url) {
  if (::isatty(STDIN_FILENO) != 1) {
    return clean_token(read_input(false), "standard input");
  }
  const CatchSignals signals;
  const Unechoed unechoed;
  say(fmt::format("paste your token for {}, which isn't shown, then Enter", url.text()));
  return clean_token(read_input(true), "the line");
}

}  // namespace

int log_in(const Arguments& arguments) {
  const auto path = login_file();
  if (!path) {
    throw Error(Error::Kind::invalid, "set $HOME or $XDG_CONFIG_HOME, for a place to keep a login");
  }
  Whereabouts master;
  arguments.read("URL", master.url, http::Url::parse);
  const auto file = arguments.find("--token-file");
  master.token = file ? read_token_file(*file) : ask_for_token(master.url);
  Remote(master).get("/status");

  store_login(*path, master);
  say(fmt::format("logged in to {}; the token is in {}", master.url.text(), path->string()));
  for (const char* variable : {"DROVER_URL", "DROVER_HOME", "DROVER_TOKEN"}) {
    if (environment_variable(variable)) {
      say(fmt::format("{} is set, and comes before this login", variable));
    }
  }
  return 0;
}

int log_out(const Arguments&) {
  const auto path = login_file();
  say(path && fs::remove(*path)
          ? "logged out; the token itself is good until `drover tokens revoke` ends it"
          : "there was no login to forget");
  return 0;
}

}  // namespace drover::cli
