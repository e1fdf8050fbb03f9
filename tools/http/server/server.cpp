#include "tools/http/server/server.hpp"

#include <sys/socket.h>

#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <thread>

#include "actors/node/tls/sockets.hpp"
#include "actors/platform/diagnostics.hpp"
#include "tools/http/server/connection.hpp"

namespace drover::http {
namespace {

namespace asio = boost::asio;
using Descriptor = asio::posix::stream_descriptor;
using Code = boost::system::error_code;

constexpr std::size_t read_threads = 16;
constexpr std::size_t slow_read_threads = 8;
/// Many, because each waits for a commit that it shares with the rest.
constexpr std::size_t change_threads = 128;
/// Few, because one line can wake hundreds of followers, and they must leave room for the rest.
constexpr std::size_t stream_threads = 3;
constexpr std::size_t outside_threads = 4;
constexpr std::chrono::milliseconds accept_pause{50};

}  // namespace

Listener Listener::open(const Address& address) {
  Fd socket = listen_on(address, "serve HTTP", "--http");
  const Address bound{address.host, local_address(socket).port};
  return {std::move(socket), bound};
}

void Inbox::post(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  if (context_ != nullptr) {
    asio::post(*context_, std::move(task));
  }
}

void Inbox::close() {
  const std::lock_guard lock(mutex_);
  context_ = nullptr;
}

class Server::Loop {
 public:
  Loop(Listener listener, Router router, TlsContext tls, const ServerLimits& limits)
      : state_{std::move(router),
               std::move(tls),
               limits,
               {Pool(read_threads), Pool(slow_read_threads), Pool(change_threads),
                Pool(stream_threads), Pool(outside_threads)}},
        listener_(state_.context, listener.socket.release()) {
    state_.inbox->post([this] { accept(); });
    thread_ = std::thread([this] {
      while (!state_.context.stopped()) {
        if (const auto ran = result_of([this] { state_.context.run(); }); !ran) {
          report_warning("dropped an HTTP connection: {}", ran.error().what());
        }
      }
    });
  }

  ~Loop() {
    state_.inbox->close();
    state_.context.stop();
    thread_.join();
    listener_.close();
    while (!state_.open.empty()) {
      state_.open.front()->close();
    }
    for (Pool& pool : state_.pools) {
      pool.stop();
    }
  }

  const Router& router() const { return state_.router; }

 private:
  void accept() {
    // Asio's own accept can't set close-on-exec in the same call.
    Fd socket(::accept4(listener_.native_handle(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    const int failure = socket ? 0 : errno;
    if (failure == EAGAIN) {
      return listener_.async_wait(Descriptor::wait_read, [this](const Code&) { accept(); });
    }
    if (socket && (state_.open.size() < state_.limits.connections || close_an_idle_connection())) {
      result_of([&] { serve_connection(state_, std::move(socket)); });
    }
    if (failure == 0 || failure == ECONNABORTED) {
      return state_.inbox->post([this] { accept(); });
    }
    // Out of descriptors or memory. Clients wait in the backlog, and trying at once would spin.
    if (failure == EMFILE) {
      close_an_idle_connection();
    }
    pause_.expires_after(accept_pause);
    pause_.async_wait([this](const Code&) { accept(); });
  }

  bool close_an_idle_connection() {
    const auto idle = std::ranges::find_if(state_.open, &Connection::is_idle);
    if (idle == state_.open.end()) {
      return false;
    }
    (*idle)->close();
    return true;
  }

  ServerState state_;
  Descriptor listener_;
  asio::steady_timer pause_{state_.context};
  std::thread thread_;
};

Server::Server(Listener listener, Router router, TlsContext tls, const ServerLimits& limits)
    : loop_(
          std::make_unique<Loop>(std::move(listener), std::move(router), std::move(tls), limits)) {}

Server::~Server() = default;

const Router& Server::router() const { return loop_->router(); }

}  // namespace drover::http
