#include "tools/cli/login.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "tools/cli/commands.hpp"
#include "tools/cli/homes.hpp"
#include "tools/cli/input.hpp"
#include "tools/cli/output.hpp"
#include "tools/http/interrupts.hpp"

namespace drover::cli {
namespace {

constexpr int current_format = 1;
/// More than any token takes, so that clean_token is the one to refuse a long text.
constexpr std::size_t read_limit = 8192;

std::optional<fs::path> login_file() { return config_path("login.json"); }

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

std::optional<Whereabouts> stored_login() {
  const auto path = login_file();
  if (boost::system::error_code ignored; !path || !fs::exists(*path, ignored)) {
    return std::nullopt;
  }
  const std::string text = File(*path, O_RDONLY).read_at(0, read_limit);
  const auto login = attempt([&]() -> std::optional<Whereabouts> {
    const Json stored = http::parse_json(text);
    if (stored.at("format") != current_format) {
      return std::nullopt;
    }
    return Whereabouts{http::Url::parse(stored.at("url").get<std::string>()),
                       clean_token(stored.at("token").get<std::string>(), path->string())};
  });
  if (!login || !login.value()) {
    throw Error(Error::Kind::invalid,
                fmt::format("{} is damaged, or from another version of drover; run `drover login "
                            "URL` again, or `drover logout`",
                            path->string()));
  }
  return login.value();
}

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

  const Json login{{"format", current_format}, {"url", master.url.text()}, {"token", master.token}};
  create_folder_durably(path->parent_path(), 0700);
  replace_file_durably(*path, http::json_text(login, 2) + "\n", 0600);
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
