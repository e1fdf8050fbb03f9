// `login` and `logout`.

#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include <boost/algorithm/string/trim.hpp>
#include "actors/node/tls/token.hpp"
#include "tools/cli/cells.hpp"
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

std::string read_answer(const std::string& question) {
  if (::isatty(STDIN_FILENO) != 1) {
    say(question);
    return read_input(true);
  }
  const CatchSignals signals;
  const Unechoed unechoed;
  say(question + ", which isn't shown, then Enter");
  return read_input(true);
}

Json begin_sign_in(const http::Url& url) {
  return Remote({url}).post("/sign-in", {{"terminal", true}});
}

/// The browser may be on another machine, so the code comes back by hand.
std::string sign_in(const http::Url& url, const Json& begun) {
  say("open this in a browser: " + cell(begun.at("url")));
  std::string answer =
      boost::trim_copy(read_answer("paste the code that you get there, or a token"));
  if (authority_pinned_by(answer)) {
    return answer;
  }
  const Json session =
      Remote({url}).post("/session", {{"ticket", begun.at("ticket")}, {"code", answer}});
  say(fmt::format("signed in as {} until {}", cell(session.at("person")),
                  cell(session.at("expires_at"))));
  return session.at("token");
}

std::string ask_for_token(const http::Url& url, bool wants_browser) {
  if (wants_browser) {
    return sign_in(url, begin_sign_in(url));
  }
  if (::isatty(STDIN_FILENO) != 1) {
    return clean_token(read_input(false), "standard input");
  }
  const auto begun = result_of([&] { return begin_sign_in(url); });
  if (begun) {
    return sign_in(url, begun.value());
  }
  if (begun.error().kind() == Error::Kind::conflict) {  // It has a provider, which is away.
    say(begun.error().what());
  }
  return clean_token(read_answer("paste your token for " + url.text()), "the line");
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
  master.token =
      file ? read_token_file(*file) : ask_for_token(master.url, arguments.has("--browser"));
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
  const auto ended = result_of([] { Remote(stored_login().value()).tell("DELETE", "/session"); });
  say(!path || !fs::remove(*path) ? "there was no login to forget"
      : ended                     ? "logged out"
              : "logged out; the token itself is good until `drover tokens revoke` ends it");
  return 0;
}

}  // namespace drover::cli
