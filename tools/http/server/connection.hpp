// One client's connection, as the server's other connections see it, and what they all share.
// Only the server's own thread may use either.
#pragma once

#include <boost/asio/io_context.hpp>
#include <list>
#include <mutex>

#include "actors/platform/pool.hpp"
#include "tools/http/server/failed_sign_ins.hpp"
#include "tools/http/server/server.hpp"

namespace drover::http {

/// The way into the server's thread, for any other. It outlives the server, since a stream may
/// answer late.
class Inbox {
 public:
  explicit Inbox(boost::asio::io_context& context) : context_(&context) {}
  void post(std::function<void()> task);
  void close();

 private:
  std::mutex mutex_;
  boost::asio::io_context* context_;
};

class Connection {
 public:
  virtual ~Connection() = default;
  /// It waits for a request, so closing it loses nothing.
  virtual bool is_idle() const = 0;
  virtual void close() = 0;
};

struct ServerState {
  const Router router;
  const TlsContext tls;
  const ServerLimits limits;
  std::array<Pool, 5> pools;  ///< One for each of Threads.
  std::uint64_t held_bytes = 0;
  FailedSignIns failed_sign_ins;
  std::list<Connection*> open;         ///< Those whose deadline was set longest ago come first.
  boost::asio::io_context context{1};  ///< Owns the connections.
  const std::shared_ptr<Inbox> inbox = std::make_shared<Inbox>(context);
};

/// Answers the socket's requests one after the other, until either side closes.
void serve_connection(ServerState& server, Fd socket);

}  // namespace drover::http
