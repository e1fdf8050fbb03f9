// The client at the other end of one socket, plain or under TLS, with a deadline for whatever is
// asked of it. It also waits for work on other threads.
#pragma once

#include "tools/http/beast.hpp"
// Beast's header has the fixes that these need.
#include <poll.h>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "tools/http/server/connection.hpp"

namespace drover::http {

template <class T = void>
using Async = asio::awaitable<T>;

class Peer : public Connection, public std::enable_shared_from_this<Peer> {
 public:
  using Clock = std::chrono::steady_clock;

  Peer(ServerState& server, Fd socket)
      : server_(server),
        socket_(server.context, asio::ip::tcp::v6(), socket.release()),
        place_(server.open.insert(server.open.end(), this)) {
    tune(socket_);
  }
  ~Peer() override { Peer::close(); }

  void close() override {
    hold(0);
    if (socket_.is_open()) {
      server_.open.erase(place_);
      Code ignored;
      std::ignore = socket_.close(ignored);
    }
  }

  // These make it a stream for Asio and Beast.
  using executor_type = Socket::executor_type;
  executor_type get_executor() { return socket_.get_executor(); }
  template <class Handler>
  void async_read_some(const auto& room, Handler&& then) {
    tls_ ? tls_->async_read_some(room, std::forward<Handler>(then))
         : socket_.async_read_some(room, std::forward<Handler>(then));
  }
  template <class Handler>
  void async_write_some(const auto& bytes, Handler&& then) {
    tls_ ? tls_->async_write_some(bytes, std::forward<Handler>(then))
         : socket_.async_write_some(bytes, std::forward<Handler>(then));
  }

 protected:
  ServerState& server() const { return server_; }
  std::string address() const { return socket_.remote_endpoint().address().to_string(); }

  /// False if the client speaks plainly instead.
  Async<bool> start_tls() {
    constexpr char handshake_record = 22;
    char first = 0;
    co_await socket_.async_receive(asio::buffer(&first, 1), Socket::message_peek,
                                   asio::use_awaitable);
    if (first == handshake_record) {
      tls_.emplace(socket_, *server_.tls);
      co_await tls_->async_handshake(asio::ssl::stream_base::server, asio::use_awaitable);
    }
    co_return tls_.has_value();
  }

  Async<> send(std::string bytes) {
    set_deadline(server_.limits.write_time);
    co_await asio::async_write(*this, asio::buffer(bytes), asio::use_awaitable);
  }

  /// Closing with unread input would reset the connection, and the client might miss the response.
  Async<> linger() {
    reset_on_close(false);
    set_deadline(std::chrono::seconds(2));
    if (tls_) {  // Sends the notice of the end, and doesn't wait for the client's.
      SSL_set_shutdown(tls_->native_handle(), SSL_RECEIVED_SHUTDOWN);
      co_await tls_->async_shutdown(asio::use_awaitable);
    }
    socket_.shutdown(Socket::shutdown_send);
    for (std::string room(head_limit, '\0');;) {
      co_await socket_.async_read_some(asio::buffer(room), asio::use_awaitable);
    }
  }

  /// Where a body ends with its connection, only a reset tells the client that it was cut short.
  void reset_on_close(bool reset) { socket_.set_option(Socket::linger(reset, 0)); }

  /// Any thread may call what this returns, while the peer waits for it.
  auto hang_up_check() {
    return [socket = socket_.native_handle()] {
      pollfd watched{socket, POLLRDHUP, 0};
      return ::poll(&watched, 1, 0) > 0;
    };
  }

  /// Closes the connection after `time`, unless it is called again before.
  void set_deadline(std::optional<Duration> time) {
    if (!socket_.is_open()) {
      throw boost::system::system_error(asio::error::operation_aborted);
    }
    server_.open.splice(server_.open.end(), server_.open, place_);
    deadline_.expires_at(time ? Clock::now() + *time : Clock::time_point::max());
    if (time) {
      deadline_.async_wait([peer = weak_from_this()](const Code&) {
        if (const auto self = peer.lock(); self && self->deadline_.expiry() <= Clock::now()) {
          self->close();
        }
      });
    }
  }

  Async<> pause(std::optional<Duration> time) {
    Code woken;
    alarm_.expires_at(time ? Clock::now() + *time : Clock::time_point::max());
    co_await alarm_.async_wait(asio::redirect_error(asio::use_awaitable, woken));
  }

  /// Runs `start` on a pool, and waits until it has called its argument, then or later.
  template <class T>
  Async<Result<T>> await_from(Threads threads,
                              std::function<void(std::function<void(Result<T>)>)> start) {
    set_deadline(std::nullopt);
    std::optional<Result<T>> answer;
    const auto deliver = [inbox = server_.inbox, peer = weak_from_this(),
                          &answer](Result<T> result) {
      inbox->post([peer, &answer, result = std::move(result)]() mutable {
        if (const auto self = peer.lock()) {
          answer = std::move(result);
          self->alarm_.cancel();
        }
      });
    };
    pool(threads).post([start = std::move(start), deliver] {
      if (const auto started = result_of([&] { start(deliver); }); !started) {
        deliver(started.error());
      }
    });
    co_await pause(std::nullopt);
    co_return std::move(answer.value());
  }

  Pool& pool(Threads threads) { return server_.pools.at(static_cast<std::size_t>(threads)); }

  /// Counts `bytes`, in place of any earlier ones, against the bound of all connections. False if
  /// there is no room.
  bool hold(std::uint64_t bytes) {
    server_.held_bytes -= std::exchange(held_, 0);
    if (bytes <= block_size) {
      return true;
    }
    if (server_.held_bytes > 0 && server_.held_bytes + bytes > server_.limits.held_bytes) {
      return false;
    }
    server_.held_bytes += held_ = bytes;
    return true;
  }

 private:
  ServerState& server_;
  Socket socket_;
  std::optional<asio::ssl::stream<Socket&>> tls_;
  std::list<Connection*>::iterator place_;
  asio::steady_timer deadline_{server_.context};
  asio::steady_timer alarm_{server_.context};
  std::uint64_t held_ = 0;
};

}  // namespace drover::http
