// One GET with libcurl.
//
// The library is loaded when a mirror first needs it, and not linked. It brings thirty others,
// which every command would have to load and every spawned agent to be sent.
#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <string>

namespace drover {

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
  };

  /// Throws Error if the machine has no libcurl.
  Curl();
  Curl(const Curl&) = delete;
  Curl& operator=(const Curl&) = delete;
  ~Curl();

  /// Throws an Error that says why, if no whole answer comes.
  Answer get(const Request& request);

 private:
  void* handle_;
};

}  // namespace drover
