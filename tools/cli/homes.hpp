// Where masters and agents live by default, and how a master tells local clients where it listens.
#pragma once

#include <optional>
#include <string>

#include "actors/platform/file.hpp"
#include "tools/http/client/client.hpp"

namespace drover::cli {

/// Nothing if it is unset or empty.
std::optional<std::string> environment_variable(const char* name);

/// drover/`kind` in $XDG_STATE_HOME, or else in ~/.local/state. Nothing if neither is known.
std::optional<fs::path> default_home(const std::string& kind);
/// drover/`name` in $XDG_CONFIG_HOME, or else in ~/.config. Nothing if neither is known.
std::optional<fs::path> config_path(const std::string& name);

/// Without the white space around it. Throws Error if the file holds anything but one word.
std::string read_token_file(const fs::path& path);
/// The same for a token from elsewhere, which `source` names.
std::string clean_token(std::string_view text, const std::string& source);

/// Owns HOME/endpoints.json. A lock beside it tells a live master's file from one that a crash
/// left.
class EndpointsFile {
 public:
  /// Throws Error if another master has the home.
  explicit EndpointsFile(fs::path home);
  EndpointsFile(const EndpointsFile&) = delete;
  EndpointsFile& operator=(const EndpointsFile&) = delete;
  ~EndpointsFile();

  /// `others` are the URLs of the masters that a standby stands by for.
  void publish(const http::Url& url, const http::Url& local_url, const Address& cluster,
               const std::vector<std::string>& others = {}) const;

 private:
  fs::path home_;
  File lock_;
};

/// The URL of the master that runs in this home, if one does. Waits for one that is starting.
std::optional<http::Url> master_running_in(const fs::path& home);

}  // namespace drover::cli
