#include "tools/http/connection.hpp"

#include <fmt/chrono.h>
#include <poll.h>
#include <strings.h>
#include <sys/socket.h>

#include "config/units.hpp"

namespace drover::http {
namespace {

using State = Channel::State;

constexpr std::size_t read_size = 64 * kibibyte;
constexpr std::size_t upload_block = 256 * kibibyte;
constexpr std::chrono::seconds linger_time{2};
constexpr Duration stream_pause{2};
constexpr char tls_handshake_record = 22;

bool has_hung_up(int socket) {
  pollfd watched{socket, POLLRDHUP, 0};
  return ::poll(&watched, 1, 0) > 0;
}

/// Where a body ends with its connection, only a reset tells the client that it was cut short.
void reset_on_close(int socket, bool reset) {
  const ::linger setting{reset ? 1 : 0, 0};
  ::setsockopt(socket, SOL_SOCKET, SO_LINGER, &setting, sizeof setting);
}

Error body_too_large(const Route& route) {
  return {Error::Kind::too_large, fmt::format("the body of {} {} may take {} at most", route.method,
                                              route.pattern, describe_size(route.body_limit))};
}

Error no_room() {
  return {Error::Kind::unavailable,
          "the master holds as much for other clients as it may; try again"};
}

std::string date_now() {
  return fmt::format("{:%a, %d %b %Y %T} GMT", fmt::gmtime(std::time(nullptr)));
}

/// A client that takes the master for a proxy sends the whole URL.
std::string without_origin(const std::string& target) {
  const std::size_t scheme_end = target.find("://");
  if (target.starts_with('/') || scheme_end == std::string::npos) {
    return target;
  }
  const std::string rest =
      target.substr(std::min(target.find_first_of("/?", scheme_end + 3), target.size()));
  return rest.starts_with('/') ? rest : "/" + rest;
}

}  // namespace

Connection::Connection(Host& host, int socket, const TlsContext& tls, const Router& router,
                       const ServerLimits& limits)
    : host_(host), socket_(socket), channel_(socket, tls), router_(router), limits_(limits) {}

void Connection::drop_exchange() {
  if (exchange_ && (exchange_.use_count() > 1 || exchange_->upload || exchange_->response.stream)) {
    host_.run_on(Lane::slow_read, [exchange = std::move(exchange_)] {});
  }
  exchange_.reset();
}

void Connection::start() {
  host_.set_deadline(limits_.read_time);
  channel_.is_secure() ? expect_tls() : read_head();
}

/// A client that speaks plainly would make nothing of a failed handshake, so it is told plainly.
void Connection::expect_tls() {
  char first = 0;
  const ssize_t count = ::recv(socket_, &first, 1, MSG_PEEK);
  if (count < 0 && errno == EAGAIN) {
    return host_.when_ready(State::wants_input, [this] { expect_tls(); });
  }
  if (count <= 0 || first == tls_handshake_record) {
    return read_head();
  }
  channel_ = Channel(socket_, nullptr);
  exchange_ = std::make_shared<Exchange>();
  head_.keep_alive = false;
  refuse({Error::Kind::invalid, "this master speaks TLS; use https:// in its URL, not http://"});
}

void Connection::begin_request() {
  head_ = {};
  body_size_ = 0;
  host_.set_deadline(limits_.read_time);
  read_head();
}

void Connection::read_head() {
  const auto head = attempt([&] { return reader_.head(); });
  if (head && head.value() == nullptr) {
    return receive(&Connection::read_head);
  }
  exchange_ = std::make_shared<Exchange>();
  if (!head) {
    return refuse(head.error());
  }
  head_ = *head.value();
  exchange_->request = {head_.method, without_origin(head_.target), head_.headers};
  const auto admit = [&router = router_, length = head_.length](Exchange& exchange) {
    exchange.route = &router.admit(exchange.request);
    if (length > exchange.route->body_limit) {
      throw body_too_large(*exchange.route);
    }
  };
  offload(Lane::read, admit, &Connection::admitted);
}

void Connection::admitted() {
  host_.set_deadline(limits_.read_time);
  if (::strcasecmp(lookup(head_.headers, "Expect").value_or("").c_str(), "100-continue") == 0) {
    return send(response_head(100, {}), &Connection::read_body);
  }
  read_body();
}

void Connection::read_body() {
  const Route& route = *exchange_->route;
  const auto bytes = attempt([&] { return reader_.take_body(); });
  if (!bytes) {
    return refuse(bytes.error());
  }
  body_size_ += bytes.value().size();
  if (body_size_ > route.body_limit) {
    return refuse(body_too_large(route));
  }
  exchange_->request.body += bytes.value();
  if (!route.begin_upload && !host_.hold(body_size_)) {
    return refuse(no_room());
  }

  const bool is_done = reader_.is_done();
  if (!is_done && (!route.begin_upload || exchange_->request.body.size() < upload_block)) {
    return receive(&Connection::read_body);
  }
  const auto work = [&router = router_, &route, is_done](Exchange& exchange) {
    const Request& request = exchange.request;
    if (!route.begin_upload) {
      exchange.response = router.serve(route, request, [&] { return route.handle(request); });
      return;
    }
    if (!exchange.upload) {
      exchange.upload = route.begin_upload(request);
    }
    exchange.upload->append(std::exchange(exchange.request.body, {}));
    if (is_done) {
      exchange.response = router.serve(
          route, request, [&] { return std::exchange(exchange.upload, nullptr)->finish(); });
    }
  };
  offload(route.lane, work, is_done ? &Connection::respond : &Connection::resume_upload);
}

void Connection::resume_upload() {
  host_.set_deadline(limits_.read_time);
  receive(&Connection::read_body);
}

void Connection::respond() {
  Response& response = exchange_->response;
  std::string().swap(exchange_->request.body);
  // A change has been made by now, so its answer is never withheld.
  if (!host_.hold(response.body.size()) && head_.method == "GET") {
    response = error_response(no_room());
  }
  Headers& headers = response.headers;
  head_.keep_alive = head_.keep_alive && reader_.is_done() && !head_.is_http_1_0;
  if (!head_.keep_alive) {
    headers["Connection"] = "close";
  }
  is_chunked_ = response.stream && !head_.is_http_1_0 && !headers.contains("Content-Length");
  if (is_chunked_) {
    headers["Transfer-Encoding"] = "chunked";
  } else if (!response.stream && response.status != 204) {
    headers["Content-Length"] = std::to_string(response.body.size());
  }
  headers["Date"] = date_now();
  headers.emplace("Cache-Control", "no-store");
  headers["X-Content-Type-Options"] = "nosniff";  // A log must never be taken for a page.

  const auto head = attempt([&] { return response_head(response.status, headers); });
  if (!head) {
    return refuse(head.error());
  }
  host_.set_deadline(limits_.write_time);
  if (head_.method == "HEAD") {
    send(head.value(), &Connection::end_response);
  } else if (response.stream) {
    reset_on_close(socket_, head_.is_http_1_0);
    send(head.value(), &Connection::pull_stream);
  } else {
    send(head.value() + std::exchange(response.body, {}), &Connection::end_response);
  }
}

void Connection::pull_stream() {
  host_.set_deadline(std::nullopt);
  const Stream::Deliver deliver = [this, back = host_.way_back()](Result<Piece> piece) {
    back([this, piece = std::move(piece)] { push_stream(piece); });
  };
  host_.run_on(Lane::stream, [stream = exchange_->response.stream, deliver] {
    if (const auto asked = attempt([&] { stream->next(deliver); }); !asked) {
      deliver(asked.error());
    }
  });
}

void Connection::push_stream(const Result<Piece>& piece) {
  if (!piece) {
    return host_.close();
  }
  if (piece.value().bytes.empty() && !piece.value().is_last) {
    return ask_again();
  }
  last_empty_piece_.reset();
  host_.set_deadline(limits_.write_time);
  send(is_chunked_ ? chunk_of(piece.value()) : piece.value().bytes,
       piece.value().is_last ? &Connection::end_response : &Connection::pull_stream);
}

void Connection::ask_again() {
  if (has_hung_up(socket_)) {  // With nothing to write, no failed write would tell.
    return host_.close();
  }
  // A stream that keeps answering at once, with nothing, must not make the server spin.
  const auto now = std::chrono::steady_clock::now();
  const auto last = std::exchange(last_empty_piece_, now);
  if (last && now - *last < stream_pause) {
    return host_.after(stream_pause, [this] { pull_stream(); });
  }
  pull_stream();
}

void Connection::end_response() {
  host_.hold(0);
  if (head_.keep_alive) {
    drop_exchange();
    reader_.next();
    return begin_request();
  }
  reset_on_close(socket_, false);
  channel_.end_output();
  host_.set_deadline(linger_time);
  linger();
}

/// Closing with unread input would reset the connection, and the client might miss the response.
void Connection::linger() {
  std::array<char, read_size> room;
  const ssize_t count = ::recv(socket_, room.data(), room.size(), 0);
  if (count > 0) {
    host_.way_back()([this] { linger(); });
  } else if (count < 0 && errno == EAGAIN) {
    host_.when_ready(State::wants_input, [this] { linger(); });
  } else {
    host_.close();
  }
}

void Connection::refuse(const Error& error) {
  exchange_->response = error_response(error);
  respond();
}

void Connection::offload(Lane lane, std::function<void(Exchange&)> work, Step then) {
  host_.set_deadline(std::nullopt);
  host_.run_on(lane, [this, then, work = std::move(work), exchange = exchange_,
                      back = host_.way_back()]() mutable {
    const auto outcome = attempt([&] { work(*exchange); });
    exchange.reset();
    back([this, then, outcome] { outcome ? (this->*then)() : refuse(outcome.error()); });
  });
}

/// Goes on through the event loop, so that a fast client can't keep the thread to itself.
void Connection::receive(Step then) {
  std::array<char, read_size> room;
  const auto [state, count] = channel_.read(room);
  if (state == State::ready) {
    reader_.feed({room.data(), count});
    host_.way_back()([this, then] { (this->*then)(); });
  } else if (state == State::closed || state == State::broken) {
    host_.close();
  } else {
    host_.when_ready(state, [this, then] { receive(then); });
  }
}

void Connection::send(std::string bytes, Step then) {
  output_ = std::move(bytes);
  sent_ = 0;
  send_rest(then);
}

void Connection::send_rest(Step then) {
  while (sent_ < output_.size()) {
    const auto [state, count] = channel_.write(std::string_view(output_).substr(sent_));
    if (state == State::closed || state == State::broken) {
      return host_.close();
    }
    if (state != State::ready) {
      return host_.when_ready(state, [this, then] { send_rest(then); });
    }
    sent_ += count;
  }
  std::string().swap(output_);
  (this->*then)();
}

}  // namespace drover::http
