#include "tools/cli/homes.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <sstream>

#include "config/documents/text_file.hpp"
#include "tools/http/client/interrupts.hpp"
#include "tools/http/json.hpp"

namespace drover::cli {
namespace {

constexpr std::size_t token_limit = 1024;
constexpr std::size_t token_file_limit = 64 * kibibyte;
constexpr Duration start_time = std::chrono::seconds(60);
constexpr Duration start_poll = std::chrono::milliseconds(20);

fs::path endpoints_in(const fs::path& home) { return home / "endpoints.json"; }
fs::path lock_in(const fs::path& home) { return home / "endpoints.lock"; }

File open_lock(const fs::path& home) {
  create_folder_durably(home, 0700);
  return {lock_in(home), O_RDWR | O_CREAT};
}

/// Asks without taking the lock, which would turn away a master that is just starting.
bool is_locked(const File& file) {
  struct flock lock {
    .l_type = F_WRLCK
  };
  return ::fcntl(file.fd(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

/// The specification says to ignore a relative path in the variable.
std::optional<fs::path> xdg_path(const char* variable, const char* below_home,
                                 const std::string& name) {
  if (const auto base = environment_variable(variable); base && base->front() == '/') {
    return fs::path(*base) / "drover" / name;
  }
  if (const auto home = environment_variable("HOME")) {
    return fs::path(*home) / below_home / "drover" / name;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> environment_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr || *value == '\0' ? std::nullopt : std::optional<std::string>(value);
}

std::optional<fs::path> default_home(const std::string& kind) {
  return xdg_path("XDG_STATE_HOME", ".local/state", kind);
}

std::optional<fs::path> config_path(const std::string& name) {
  return xdg_path("XDG_CONFIG_HOME", ".config", name);
}

std::string read_token_file(const fs::path& path) {
  // It may be a pipe, as in --token-file <(pass show drover).
  std::istringstream lines(document::read_text_file({path.string()}, token_file_limit));
  std::string text;
  for (std::string line; std::getline(lines >> std::ws, line);) {
    if (!line.starts_with('#') && !line.starts_with("//")) {
      text += line + '\n';
    }
  }
  return clean_token(text, path.string());
}

std::string clean_token(std::string_view text, const std::string& source) {
  constexpr std::string_view blanks = " \t\r\n";
  std::string token(text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0));
  token.erase(token.find_last_not_of(blanks) + 1);
  token.erase(0, token.find_first_not_of(blanks));
  const auto is_visible = [](char byte) { return byte > ' ' && byte < '\x7f'; };
  if (token.empty() || text.size() > token_limit || !std::ranges::all_of(token, is_visible)) {
    throw Error(Error::Kind::invalid,
                fmt::format("{} must hold one token, as `drover tokens create` prints it", source));
  }
  return token;
}

EndpointsFile::EndpointsFile(fs::path home) : home_(std::move(home)), lock_(open_lock(home_)) {
  struct flock lock {
    .l_type = F_WRLCK
  };
  if (::fcntl(lock_.fd(), F_OFD_SETLK, &lock) != 0) {
    if (errno != EAGAIN && errno != EACCES) {
      throw_errno("can't lock " + lock_.path().string());
    }
    throw Error(Error::Kind::conflict,
                fmt::format("the home {} is already in use by another master; stop that one, or "
                            "choose another --home",
                            home_.string()));
  }
  fs::remove(endpoints_in(home_));
}

EndpointsFile::~EndpointsFile() { ::unlink(endpoints_in(home_).c_str()); }

void EndpointsFile::publish(const http::Url& url, const http::Url& local_url,
                            const Address& cluster, const std::vector<std::string>& others) const {
  http::Json endpoints{{"url", url.text()}, {"cluster", cluster.text()}};
  if (local_url.text() != url.text()) {
    endpoints["local_url"] = local_url.text();
  }
  if (!others.empty()) {
    endpoints["others"] = others;
  }
  replace_file(endpoints_in(home_), http::json_text(endpoints) + "\n");
}

std::optional<http::Url> master_running_in(const fs::path& home) {
  const auto lock = File::open_if_exists(lock_in(home));
  for (Duration waited{}; lock && is_locked(*lock); waited += start_poll) {
    if (const auto text = read_file_if_exists(endpoints_in(home))) {
      const http::Json endpoints = http::parse_json(*text);
      http::Url url = http::Url::parse(endpoints.value("local_url", endpoints.value("url", "")));
      for (const std::string& other : endpoints.value("others", std::vector<std::string>())) {
        url.add_other(other);
      }
      return url;
    }
    if (waited > start_time) {
      throw Error(Error::Kind::unavailable,
                  fmt::format("the master in {} is not ready; see what it reports", home.string()));
    }
    pause_for(start_poll);
  }
  return std::nullopt;
}

}  // namespace drover::cli
