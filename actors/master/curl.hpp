// The master's requests to other servers, with libcurl: downloads, calls of APIs, S3 and mail.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "actors/platform/stop_signal.hpp"
#include "config/percent.hpp"
#include "messages/ids.hpp"

namespace drover {

inline std::string escape_path(std::string_view path) { return percent_encode(path, "/+"); }

/// Keeps its connections open between requests. For one thread at a time.
class Curl {
 public:
  struct Request {
    std::string url;
    /// USER:PASSWORD, a token, or empty. They follow no redirect to another host or port.
    std::string credentials;
    /// Gets the body of an answer of 200, and may throw.
    std::function<void(std::string_view)> sink;
    const std::atomic<bool>& is_abandoned;
  };
  struct Answer {
    long status = 0;  ///< A file that is there counts as 200, and one that isn't as 404.
    std::map<std::string, std::string> headers;  ///< By their names in lower case.
    Duration wait{};                             ///< How long the server wants to be left alone.
  };

  /// Of an API, over HTTP alone.
  struct Call {
    std::string url;
    std::string credentials;
    std::optional<std::string> body;  ///< It makes the call a POST.
    std::string type = "application/json";
  };

  struct Reply : Answer {
    std::string body;
    bool is_cut = false;  ///< The body went on past its limit.

    /// In words, for one that is no success.
    std::string complaint() const;
  };

  /// To a server that speaks S3. No redirect is followed, as its signature would be wrong.
  struct Signed {
    std::string method;
    std::string url;  ///< With its query in canonical form, which libcurl signs as it stands.
    std::string region;
    std::string key_id;
    std::string secret;
    std::string authorities;  ///< A file of certificates, in place of the usual ones. May be empty.
    std::vector<std::string> headers;
    std::uint64_t size = 0;
    /// For a PUT: so many bytes of its body from an offset, or fewer.
    std::function<std::string(std::uint64_t offset, std::size_t count)> source;
    /// Gets the body of a success. Both may throw.
    std::function<void(std::string_view)> sink;
    std::chrono::seconds patience{};  ///< For each silence of the server.
  };

  struct Mail {
    std::string server;       ///< smtp:// or smtps://
    std::string credentials;  ///< USER:PASSWORD, which never goes without TLS. May be empty.
    std::string from;
    std::vector<std::string> recipients;
    std::string text;
  };

  struct Receipt {
    std::string trouble;         ///< Empty if the server took it for any recipient.
    bool is_about_mail = false;  ///< Its recipients or its text, and not the server or the login.
    bool is_final = false;
  };

  /// Throws Error if the machine has no libcurl.
  Curl();
  Curl(const Curl&) = delete;
  Curl& operator=(const Curl&) = delete;
  ~Curl();

  /// Throws an Error that says why, if no whole answer comes.
  Answer get(const Request& request);
  Reply call(const Call& call, const StopSignal& stop);
  /// The reply has a body only if it is no success.
  Reply send(const Signed& call, const StopSignal& stop);

  Receipt send(const Mail& mail, const StopSignal& stop);

 private:
  void* handle_;
};

}  // namespace drover
