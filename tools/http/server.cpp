#include "tools/http/server.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <list>
#include <thread>

#include "actors/platform/diagnostics.hpp"
#include "actors/platform/pool.hpp"
#include "tools/http/connection.hpp"

namespace drover::http {
namespace {

namespace asio = boost::asio;
using Descriptor = asio::posix::stream_descriptor;
using Code = boost::system::error_code;

constexpr std::size_t read_threads = 16;
constexpr std::size_t slow_read_threads = 8;
/// Few, because one line can wake hundreds of followers, and they must leave room for the rest.
constexpr std::size_t stream_threads = 3;
/// Many, because each waits for a commit that it shares with the rest.
constexpr std::size_t change_threads = 128;
constexpr std::chrono::milliseconds accept_pause{50};
constexpr std::uint64_t uncounted_bytes = 64 * kibibyte;

/// The way into the server's thread. It outlives the server, since a stream may answer late.
class Inbox {
 public:
  explicit Inbox(asio::io_context& context) : context_(&context) {}

  void post(Task task) {
    const std::lock_guard lock(mutex_);
    if (context_ != nullptr) {
      asio::post(*context_, std::move(task));
    }
  }
  void close() {
    const std::lock_guard lock(mutex_);
    context_ = nullptr;
  }

 private:
  std::mutex mutex_;
  asio::io_context* context_;
};

}  // namespace

class Server::Loop {
 public:
  Loop(Listener listener, Router router, TlsContext tls, const ServerLimits& limits)
      : router_(std::move(router)),
        tls_(std::move(tls)),
        limits_(limits),
        listener_(context_, listener.socket.release()) {
    inbox_->post([this] { accept(); });
    thread_ = std::thread([this] { context_.run(); });
  }

  ~Loop() {
    inbox_->close();
    context_.stop();
    thread_.join();
    listener_.close();
    peers_.clear();
    for (Pool& pool : pools_) {
      pool.stop();
    }
  }

  const Router& router() const { return router_; }

 private:
  class Peer;
  using Peers = std::list<std::shared_ptr<Peer>>;

  void accept();
  bool close_an_idle_peer();

  const Router router_;
  const TlsContext tls_;
  const ServerLimits limits_;
  asio::io_context context_{1};
  const std::shared_ptr<Inbox> inbox_ = std::make_shared<Inbox>(context_);
  Descriptor listener_;
  asio::steady_timer pause_{context_};
  std::uint64_t held_ = 0;
  Peers peers_;  ///< Their only owner. Those whose deadline was set longest ago come first.
  std::array<Pool, 4> pools_{Pool(read_threads), Pool(slow_read_threads), Pool(change_threads),
                             Pool(stream_threads)};
  std::thread thread_;
};

class Server::Loop::Peer final : public Connection::Host,
                                 public std::enable_shared_from_this<Peer> {
 public:
  Peer(Loop& loop, Fd socket)
      : loop_(loop),
        connection_(*this, socket.get(), loop.tls_, loop.router_, loop.limits_),
        socket_(loop.context_, socket.get()),
        deadline_(loop.context_) {
    socket.release();
  }

  void start() {
    place_ = loop_.peers_.insert(loop_.peers_.end(), shared_from_this());
    guarded([this] { connection_.start(); })();
  }

  bool is_idle() const { return connection_.is_idle(); }

  void when_ready(Channel::State wanted, Task then) override {
    const bool input = wanted == Channel::State::wants_input;
    socket_.async_wait(input ? Descriptor::wait_read : Descriptor::wait_write,
                       [then = guarded(std::move(then))](const Code&) { then(); });
  }

  void set_deadline(std::optional<Duration> time) override {
    loop_.peers_.splice(loop_.peers_.end(), loop_.peers_, place_);
    deadline_.expires_at(time ? Clock::now() + *time : Clock::time_point::max());
    if (time) {
      deadline_.async_wait(
          [check = guarded([this] { close_if_late(); })](const Code&) { check(); });
    }
  }

  void after(Duration time, Task then) override {
    pause_.expires_after(time);
    pause_.async_wait([then = guarded(std::move(then))](const Code&) { then(); });
  }

  void run_on(Lane lane, Task task) override {
    loop_.pools_.at(static_cast<std::size_t>(lane)).post(std::move(task));
  }

  std::function<void(Task)> way_back() override {
    return [inbox = loop_.inbox_, self = weak_from_this()](Task task) {
      inbox->post(guarded(self, std::move(task)));
    };
  }

  bool hold(std::uint64_t bytes) override {
    loop_.held_ -= std::exchange(held_, 0);
    if (bytes <= uncounted_bytes) {
      return true;
    }
    if (loop_.held_ > 0 && loop_.held_ + bytes > loop_.limits_.held_bytes) {
      return false;
    }
    loop_.held_ += held_ = bytes;
    return true;
  }

  void close() override {
    if (socket_.is_open()) {
      hold(0);
      const auto self = shared_from_this();
      Code ignored;
      std::ignore = socket_.close(ignored);
      loop_.peers_.erase(place_);
      attempt([this] { connection_.drop_exchange(); });
    }
  }

 private:
  using Clock = std::chrono::steady_clock;

  /// Makes a task do nothing once the peer has gone, and its failure cost only this connection.
  static Task guarded(std::weak_ptr<Peer> peer, Task task) {
    return [peer = std::move(peer), task = std::move(task)] {
      if (const auto self = peer.lock()) {
        if (const auto outcome = attempt(task); !outcome) {
          report_warning("dropped an HTTP connection: {}", outcome.error().what());
          self->close();
        }
      }
    };
  }
  Task guarded(Task task) { return guarded(weak_from_this(), std::move(task)); }

  void close_if_late() {
    if (deadline_.expiry() <= Clock::now()) {
      close();
    }
  }

  Loop& loop_;
  Connection connection_;
  Descriptor socket_;
  asio::steady_timer deadline_;
  asio::steady_timer pause_{loop_.context_};
  Peers::iterator place_;
  std::uint64_t held_ = 0;
};

void Server::Loop::accept() {
  // Asio's own accept can't set close-on-exec in the same call.
  Fd socket(::accept4(listener_.native_handle(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  const int failure = socket ? 0 : errno;
  if (failure == EAGAIN) {
    return listener_.async_wait(Descriptor::wait_read, [this](const Code&) { accept(); });
  }
  if (socket && (peers_.size() < limits_.connections || close_an_idle_peer())) {
    tune_connection(socket.get());
    attempt([&] { std::make_shared<Peer>(*this, std::move(socket))->start(); });
  }
  if (failure == 0 || failure == ECONNABORTED) {
    return inbox_->post([this] { accept(); });
  }
  // Out of descriptors or memory. Clients wait in the backlog, and trying at once would spin.
  if (failure == EMFILE) {
    close_an_idle_peer();
  }
  pause_.expires_after(accept_pause);
  pause_.async_wait([this](const Code&) { accept(); });
}

bool Server::Loop::close_an_idle_peer() {
  const auto idle = std::ranges::find_if(peers_, [](const auto& peer) { return peer->is_idle(); });
  if (idle == peers_.end()) {
    return false;
  }
  (*idle)->close();
  return true;
}

Server::Server(Listener listener, Router router, TlsContext tls, const ServerLimits& limits)
    : loop_(
          std::make_unique<Loop>(std::move(listener), std::move(router), std::move(tls), limits)) {}

Server::~Server() = default;

const Router& Server::router() const { return loop_->router(); }

}  // namespace drover::http
