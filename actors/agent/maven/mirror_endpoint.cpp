#include "actors/agent/maven/mirror_endpoint.hpp"

#include <fmt/core.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <map>
#include <random>
#include <thread>

#include "actors/blobs/repository_path.hpp"
#include "actors/platform/checksums.hpp"
#include "actors/platform/pipe_watcher.hpp"
#include "config/percent.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Verdict = FileReply::Verdict;

constexpr std::size_t connection_limit = 256;
constexpr std::size_t remembered_file_limit = 10'000;
constexpr std::chrono::seconds repeat_interval{1};

/// The keeper's end of the two pipes.
class Files {
 public:
  using Then = std::function<void(const FileReply&)>;

  Files(asio::io_context& io, const SupplyFolder& folder)
      : requests_(open_named_pipe(folder.requests(), O_RDWR)),
        replies_(io, open_named_pipe(folder.replies(), O_RDWR).release()),
        timer_(io) {
    read_replies();
  }

  void ask(const std::string& path, Then then) {
    const FileRequest request{++last_number_, path};
    open_.emplace(request.number, Open{request, std::move(then)});
    send_unsent();
  }

  /// As ask(), but it is the same copy that was last served, even of a file that may change.
  void recall(const std::string& path, const Then& then) {
    if (const auto served = served_.find(path); served != served_.end()) {
      then({0, Verdict::found, served->second});
    } else {
      ask(path, then);
    }
  }

 private:
  struct Open {
    FileRequest request;
    Then then;
    bool is_sent = false;
  };

  void send_unsent() {
    auto next = open_.begin();
    for (std::size_t count = 0; count < open_request_limit && next != open_.end();
         ++count, ++next) {
      if (!std::exchange(next->second.is_sent, true)) {
        write_line(requests_, next->second.request.line());
      }
    }
    if (!open_.empty() && !std::exchange(is_timing_, true)) {
      timer_.expires_after(repeat_interval);
      timer_.async_wait([this, overdue = last_number_](error_code) { repeat(overdue); });
    }
  }

  void repeat(std::uint64_t overdue) {
    is_timing_ = false;
    for (auto& [number, open] : open_) {
      open.is_sent = open.is_sent && number > overdue;
    }
    send_unsent();
  }

  void read_replies() {
    replies_.async_read_some(asio::buffer(block_), [this](error_code fault, std::size_t count) {
      for (const std::string& line : lines_.add({block_.data(), count})) {
        if (const auto reply = FileReply::parse(line)) {
          take(*reply);
        }
      }
      send_unsent();
      if (!fault) {
        read_replies();
      }
    });
  }

  void take(const FileReply& reply) {
    if (const auto open = open_.extract(reply.number)) {
      if (served_.size() == remembered_file_limit) {
        served_.clear();
      }
      if (reply.verdict == Verdict::found) {
        served_[open.mapped().request.path] = reply.text;
      }
      open.mapped().then(reply);
    }
  }

  Fd requests_;
  asio::posix::stream_descriptor replies_;
  asio::steady_timer timer_;
  bool is_timing_ = false;
  std::array<char, 4096> block_{};
  LineCutter lines_;
  std::map<std::uint64_t, Open> open_;
  std::uint64_t last_number_ = 0;
  std::map<std::string, std::string> served_;
};

/// Empty if an escape is malformed.
std::string path_in(std::string_view target) {
  const auto path = result_of([&] { return percent_decode(target.substr(0, target.find('?'))); });
  return path ? path.value() : "";
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, Files& files, std::string root, std::shared_ptr<Done> place)
      : socket_(std::move(socket)),
        files_(files),
        root_(std::move(root)),
        place_(std::move(place)) {}

  void read() {
    http::async_read(socket_, buffer_, request_ = {},
                     [self = shared_from_this()](error_code fault, std::size_t) {
                       if (!fault) {
                         self->serve();
                       }
                     });
  }

 private:
  void serve() {
    std::string path = path_in({request_.target().data(), request_.target().size()});
    if (request_.method() != http::verb::get && request_.method() != http::verb::head) {
      return refuse(http::status::method_not_allowed, "a mirror takes no uploads");
    }
    if (!path.starts_with(root_) || !is_repository_path(path.erase(0, root_.size()))) {
      return refuse(http::status::not_found, "Not Found");
    }
    for (const char* kind : checksum_kinds) {
      if (const std::string ending = std::string(".") + kind; path.ends_with(ending)) {
        return files_.recall(path.substr(0, path.size() - ending.size()),
                             std::bind_front(&Connection::answer, shared_from_this(), kind));
      }
    }
    files_.ask(path, std::bind_front(&Connection::answer, shared_from_this(), nullptr));
  }

  /// `checksum` is null for the file itself.
  void answer(const char* checksum, const FileReply& reply) {
    if (reply.verdict == Verdict::missing) {
      return refuse(http::status::not_found, "Not Found");
    }
    if (reply.verdict == Verdict::failed) {
      return refuse(http::status::bad_gateway, reply.text);
    }
    const auto answered = result_of([&] {
      const File file(reply.text, O_RDONLY);
      if (checksum != nullptr) {
        return send(http::response<http::string_body>({}, checksum_of(file, checksum)));
      }
      http::response<http::file_body> response;
      error_code fault;
      response.body().open(reply.text.c_str(), boost::beast::file_mode::scan, fault);
      if (fault) {
        throw boost::system::system_error(fault);
      }
      response.set("Drover-File", reply.text);  // Maven's extension copies it from there.
      send(std::move(response));
    });
    if (!answered) {
      refuse(http::status::internal_server_error, answered.error().what());
    }
  }

  /// Maven and Gradle show the reason, and not the body.
  void refuse(http::status status, const std::string& why) {
    http::response<http::string_body> response({}, why + "\n");
    response.result(status);
    response.reason(why);
    send(std::move(response));
  }

  template <class Body>
  void send(http::response<Body> given) {
    given.version(request_.version());
    given.keep_alive(request_.keep_alive());
    given.prepare_payload();
    const auto response = std::make_shared<http::response<Body>>(std::move(given));
    const auto serializer = std::make_shared<http::response_serializer<Body>>(*response);
    auto then = [self = shared_from_this(), response, serializer](error_code fault, std::size_t) {
      if (!fault && response->keep_alive()) {
        self->read();
      }
    };
    if (request_.method() == http::verb::head) {
      http::async_write_header(socket_, *serializer, std::move(then));
    } else {
      http::async_write(socket_, *serializer, std::move(then));
    }
  }

  tcp::socket socket_;
  Files& files_;
  std::string root_;
  std::shared_ptr<Done> place_;
  boost::beast::flat_buffer buffer_;
  http::request<http::string_body> request_;
};

/// Not from OpenSSL, whose start-up would be felt in every build.
std::string random_root() {
  std::random_device source;
  return fmt::format("/{:08x}{:08x}{:08x}", source(), source(), source());
}

}  // namespace

class MirrorEndpoint::Server {
 public:
  Server(const SupplyFolder& folder, const Fd& socket) : files_(io_, folder) {
    const tcp::endpoint loopback(asio::ip::address_v4::loopback(), 0);
    socket ? acceptor_.assign(loopback.protocol(), ::fcntl(socket.get(), F_DUPFD_CLOEXEC, 0))
           : acceptor_.open(loopback.protocol());
    acceptor_.bind(loopback);
    acceptor_.listen();
    accept();
    thread_ = std::thread([this] { io_.run(); });
  }

  ~Server() {
    io_.stop();
    thread_.join();
  }

  std::string url() const {
    return fmt::format("http://127.0.0.1:{}{}", acceptor_.local_endpoint().port(), root_);
  }

 private:
  void accept() {
    acceptor_.async_accept([this](error_code fault, tcp::socket socket) {
      if (!fault && static_cast<std::size_t>(places_.use_count()) <= connection_limit) {
        std::ignore = socket.set_option(tcp::no_delay(true), fault);
        std::make_shared<Connection>(std::move(socket), files_, root_ + "/", places_)->read();
      }
      accept();
    });
  }

  asio::io_context io_{1};
  Files files_;
  tcp::acceptor acceptor_{io_};
  const std::string root_ = random_root();
  std::shared_ptr<Done> places_ = std::make_shared<Done>();  ///< Each connection has a share.
  std::thread thread_;
};

MirrorEndpoint::MirrorEndpoint(const SupplyFolder& folder, const Fd& socket)
    : server_(std::make_unique<Server>(folder, socket)), url_(server_->url()) {}

MirrorEndpoint::~MirrorEndpoint() = default;

}  // namespace drover
