// Requests and responses as plain values, so that routes know nothing of sockets.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "config/percent.hpp"
#include "messages/farm.hpp"
#include "messages/result.hpp"

namespace drover::http {

struct IgnoringCase {
  bool operator()(const std::string& left, const std::string& right) const;
};
using Headers = std::map<std::string, std::string, IgnoringCase>;

struct Request {
  std::string method;
  std::string target;  ///< The path and the query, as they were sent.
  Headers headers;
  std::string body;

  // The router fills in the rest.
  Variables captures;  ///< What stood in the place of each {name} in the route's pattern.
  Variables query;
  std::string prefix;        ///< The path below which a proxy serves the master. Usually empty.
  TokenRecord caller;        ///< Has no name on a route that is open to anyone.
  Role role = Role::viewer;  ///< In which it acts: the route's.
};

struct Piece {
  std::string bytes;
  bool is_last = false;
};

/// A response body of any length. The next piece is asked for once the client has taken the last.
class Stream {
 public:
  using Deliver = std::function<void(Result<Piece>)>;
  virtual ~Stream() = default;

  /// May block briefly. Calls `deliver` once, now or later, from any thread. An empty piece means
  /// "ask again". An error cuts the connection, so that the body doesn't look complete.
  virtual void next(Deliver deliver) = 0;
};

struct Response {
  int status = 200;
  Headers headers;
  std::string body;
  std::shared_ptr<Stream> stream;  ///< In place of `body`.
  /// For the audit log: what the path doesn't tell. Never a value that may be secret.
  std::string audit_detail;
};

/// Takes a request body of any length. Both calls may block.
class Upload {
 public:
  virtual ~Upload() = default;
  virtual void append(std::string_view bytes) = 0;
  virtual Response finish() = 0;
};

/// {"error": "sentence"}, with the status that fits the error's kind.
Response error_response(const Error& error);
/// The reverse, for clients. It copes with answers that are not a master's.
Error error_in(const Response& response);

/// Takes decimal digits alone. Throws an Error that names `what` otherwise.
std::uint64_t parse_number(std::string_view what, std::string_view text);

/// The value under `key` in headers or a query.
template <class Map>
std::optional<std::string> lookup(const Map& map, const std::string& key) {
  const auto found = map.find(key);
  return found == map.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace drover::http
