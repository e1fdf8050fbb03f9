// A command's master: how it is found, and its API in JSON.
#pragma once

#include <optional>
#include <string>

#include "tools/cli/command.hpp"
#include "tools/http/client/client.hpp"
#include "tools/http/json.hpp"

namespace drover::cli {

using http::Json;

struct Whereabouts {
  http::Url url;
  std::string token;
  std::optional<fs::path> home;  ///< If the URL came from there, and so may change.
};

/// From the flags, then the environment, a login, and the default home. Nothing if none of them
/// shows any sign of a master. Throws Error if one does and it is unusable.
std::optional<Whereabouts> locate_master(const Arguments& arguments);
/// The same, but having none is an error too.
Whereabouts require_master(const Arguments& arguments);

/// Throws Error if an agent that reaches its master at `url` can't expect to reach `cluster`.
void check_cluster_in_reach(const http::Url& url, const Address& cluster);

/// Paths are relative to /api/v1. A master that was found by its home is looked up there for each
/// request, as it may have restarted on another port.
class Remote {
 public:
  explicit Remote(const Whereabouts& master)
      : client_(master.url, master.token), home_(master.home) {}
  explicit Remote(const Arguments& arguments) : Remote(require_master(arguments)) {}

  Json get(const std::string& path);
  /// Follows the pages of a list until it has `limit` elements.
  Json get_pages(std::string path, std::size_t limit);
  Json post(const std::string& path, const Json& body, http::Headers headers = {});
  Json put(const std::string& path, const Json& body);
  /// For a request whose answer has no content.
  void tell(const std::string& method, const std::string& path, const std::string& body = {});
  void download(const std::string& path, const http::Client::Sink& sink, std::uint64_t offset = 0);
  void upload(const std::string& path, const File& file, const http::Client::Progress& progress);

  /// Of the master that was last asked.
  const http::Url& url() const { return client_.url(); }
  std::uint64_t requests_sent() const { return client_.requests_sent(); }

 private:
  http::Client& client();
  Json json_in(const http::Response& response) const;

  http::Client client_;
  std::optional<fs::path> home_;
};

/// "/jobs/NAME", with the name escaped.
std::string path_of(const std::string& collection, const std::string& name);
std::string path_of(const BuildName& build);
BuildName name_in(const Json& build);

/// Paces the tries at a master that is away, and says once why there is a wait.
class Backoff {
 public:
  explicit Backoff(Duration patience) : patience_(patience) {}

  /// Throws `error` instead if trying again can't help, or if patience has run out.
  void wait_after(const Error& error);
  /// The master has answered.
  void reset() { away_since_.reset(); }

  template <class Try>
  auto persist(Try try_once) {
    while (true) {
      try {
        return try_once();
      } catch (const Error& error) {
        wait_after(error);
      }
    }
  }

 private:
  Duration patience_;
  Duration pause_{};
  std::optional<std::chrono::steady_clock::time_point> away_since_;
};

}  // namespace drover::cli
