#include "tools/cli/login.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/cli/homes.hpp"

namespace drover::cli {
namespace {

constexpr int current_format = 1;
constexpr std::size_t read_limit = 8192;

}  // namespace

std::optional<fs::path> login_file() { return config_path("login.json"); }

std::optional<Whereabouts> stored_login() {
  const auto path = login_file();
  if (boost::system::error_code ignored; !path || !fs::exists(*path, ignored)) {
    return std::nullopt;
  }
  const std::string text = File(*path, O_RDONLY).read_at(0, read_limit);
  const auto login = result_of([&]() -> std::optional<Whereabouts> {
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

void store_login(const fs::path& file, const Whereabouts& master) {
  const Json login{{"format", current_format}, {"url", master.url.list()}, {"token", master.token}};
  create_folder_durably(file.parent_path(), 0700);
  replace_file_durably(file, http::json_text(login, 2) + "\n", 0600);
}

}  // namespace drover::cli
