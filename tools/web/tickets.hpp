// A browser can't send a token with a download or a link. A ticket stands for the token, for one
// path and a short time. Thread-safe.
#pragma once

#include <mutex>

#include "tools/http/message.hpp"

namespace drover::web {

class Tickets {
 public:
  struct Ticket {
    std::string path;
    std::string detail;
    std::string holder;
    std::string authorization;
    std::chrono::steady_clock::time_point expiry;

    /// A GET as the holder would make it.
    http::Request request_for(const std::string& rest) const {
      return {"GET", path + rest, {{"Authorization", authorization}}};
    }
  };

  Tickets(std::chrono::seconds life, std::ptrdiff_t limit_of_a_token)
      : life_(life), limit_(limit_of_a_token) {}

  /// Returns its id. Throws Error if the caller has too many.
  std::string issue(const http::Request& request, std::string path, std::string detail);

  // These two throw Error if there is none. The second uses it up.
  Ticket find(const std::string& id);
  Ticket take(const std::string& id);

 private:
  std::map<std::string, Ticket>::iterator locate(const std::string& id);
  void drop_expired();

  const std::chrono::seconds life_;
  const std::ptrdiff_t limit_;
  std::mutex mutex_;
  std::map<std::string, Ticket> tickets_;
};

}  // namespace drover::web
