// One client's conversation with the server: requests in, responses out, one at a time.
// It lives on the server's thread, and leaves all waiting to its Host.
#pragma once

#include <functional>
#include <memory>

#include "tools/http/channel.hpp"
#include "tools/http/server.hpp"
#include "tools/http/wire.hpp"

namespace drover::http {

using Task = std::function<void()>;

class Connection {
 public:
  /// What the event loop does for one connection. It runs no continuation after close().
  class Host {
   public:
    virtual ~Host() = default;
    virtual void when_ready(Channel::State wanted, Task then) = 0;
    /// Closes the connection when the time is up, unless another call comes first.
    virtual void set_deadline(std::optional<Duration> time) = 0;
    virtual void after(Duration time, Task then) = 0;
    virtual void run_on(Lane lane, Task task) = 0;
    /// Gives a way back to the server's thread that any thread may use, however late.
    virtual std::function<void(Task)> way_back() = 0;
    /// Says how large a body this connection holds now. False, and it counts as none, if the server
    /// has no room for that.
    virtual bool hold(std::uint64_t bytes) = 0;
    virtual void close() = 0;
  };

  Connection(Host& host, int socket, const TlsContext& tls, const Router& router,
             const ServerLimits& limits);

  void start();
  /// Whether it waits for a request, so that closing it loses nothing.
  bool is_idle() const { return exchange_ == nullptr; }
  /// Lets go of the request in hand, off the server's thread, as that may touch the disk.
  void drop_exchange();

 private:
  /// What tasks on the pools may touch. The connection leaves it alone while one is out.
  struct Exchange {
    Request request;
    const Route* route = nullptr;
    std::unique_ptr<Upload> upload;
    Response response;
  };
  using Step = void (Connection::*)();

  void expect_tls();
  void begin_request();
  void read_head();
  void admitted();
  void read_body();
  void resume_upload();
  void respond();
  void pull_stream();
  void push_stream(const Result<Piece>& piece);
  void ask_again();
  void end_response();
  void linger();

  void refuse(const Error& error);
  void offload(Lane lane, std::function<void(Exchange&)> work, Step then);
  void receive(Step then);
  void send(std::string bytes, Step then);
  void send_rest(Step then);

  Host& host_;
  const int socket_;
  Channel channel_;
  const Router& router_;
  const ServerLimits& limits_;
  MessageReader reader_{MessageReader::Of::requests};
  Head head_;
  std::shared_ptr<Exchange> exchange_;
  std::uint64_t body_size_ = 0;
  std::optional<std::chrono::steady_clock::time_point> last_empty_piece_;
  bool is_chunked_ = false;
  std::string output_;
  std::size_t sent_ = 0;
};

}  // namespace drover::http
