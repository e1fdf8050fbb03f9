#include "tools/http/client.hpp"

#include <fmt/core.h>
#include <poll.h>

#include <algorithm>

#include "actors/node/token.hpp"
#include "config/units.hpp"
#include "tools/http/channel.hpp"
#include "tools/http/interrupts.hpp"
#include "tools/http/socket.hpp"
#include "tools/http/wire.hpp"

namespace drover::http {
namespace {

using State = Channel::State;

constexpr Duration connect_time = std::chrono::seconds(10);
constexpr Duration quiet_time = std::chrono::seconds(2);
constexpr std::size_t block_size = 64 * kibibyte;
constexpr std::size_t answer_limit = 256 * mebibyte;

Fd reach(const Url& url) {
  try {
    return connect_to(url.address, connect_time);
  } catch (const std::runtime_error& error) {
    throw NoAnswer(fmt::format("can't reach the master at {} ({}); check that it is running and "
                               "that the URL is right",
                               url.text(), error.what()),
                   false);
  }
}

}  // namespace

Url Url::parse(std::string_view text) {
  const auto refusal = [&] {
    return Error(Error::Kind::invalid,
                 fmt::format("\"{}\" is not a master's URL; write it as in http://127.0.0.1:7380 "
                             "or https://ci.example.org:7380",
                             text));
  };
  Url url{.is_secure = text.starts_with("https://")};
  if ((!url.is_secure && !text.starts_with("http://")) ||
      text.find_first_of("@?# \t\r\n") != std::string_view::npos) {
    throw refusal();
  }
  const std::string_view rest = text.substr(text.find("//") + 2);
  std::string place(rest.substr(0, rest.find('/')));
  url.prefix = rest.substr(place.size());
  url.prefix.erase(url.prefix.find_last_not_of('/') + 1);
  if (place.ends_with(']') || place.find(':') == std::string::npos) {
    place += url.is_secure ? ":443" : ":80";
  }
  const auto address = attempt([&] { return Address::parse(place); });
  if (!address || place.starts_with(':')) {
    throw refusal();
  }
  url.address = address.value();
  return url;
}

std::string Url::text() const {
  return fmt::format("{}://{}{}", is_secure ? "https" : "http", address.text(), prefix);
}

/// One connection, whose calls wait.
class Client::Link {
 public:
  Link(const Url& url, const std::string& token, Duration answer_time)
      : url_(url.text()),
        answer_time_(answer_time),
        socket_(reach(url)),
        channel_(socket_.get(), url.is_secure ? client_tls() : nullptr) {
    if (url.is_secure) {
      verify(token, url.address.host);
    }
  }

  /// False once the server has closed it, as it does with idle connections.
  bool is_usable() const { return !wait_until_ready(socket_.get(), POLLIN, Duration::zero()); }

  /// False if the server has stopped listening. Its answer may say why.
  bool write(std::string_view bytes) {
    while (!bytes.empty()) {
      const auto progress = persist([&] { return channel_.write(bytes); }, answer_time_);
      if (!progress) {
        throw silence();
      }
      if (progress->state != State::ready) {
        return false;
      }
      bytes.remove_prefix(progress->bytes);
    }
    return true;
  }

  Head read_head() {
    while (true) {
      const auto head = attempt([&] { return reader_.head(); });
      if (!head) {
        throw Error(Error::Kind::invalid,
                    fmt::format("what answers at {} is not a drover master; check the URL", url_));
      }
      if (head.value() != nullptr) {
        return *head.value();
      }
      if (!fill(answer_time_)) {
        throw silence();
      }
    }
  }

  void read_body(const Sink& sink, bool is_stream) {
    for (sink(reader_.take_body()); !reader_.is_done(); sink(reader_.take_body())) {
      if (!fill(is_stream ? quiet_time : answer_time_) && !is_stream) {
        throw silence();
      }
    }
    reader_.next();
  }

 private:
  /// Nothing if the time ran out.
  template <class Try>
  std::optional<Channel::Progress> persist(Try try_once, Duration patience) {
    while (true) {
      const Channel::Progress progress = try_once();
      if (progress.state != State::wants_input && progress.state != State::wants_output) {
        return progress;
      }
      const short event = progress.state == State::wants_input ? POLLIN : POLLOUT;
      if (!wait_until_ready(socket_.get(), event, patience)) {
        return std::nullopt;
      }
    }
  }

  /// False if the time ran out.
  bool fill(Duration patience) {
    std::array<char, block_size> room;
    const auto progress = persist([&] { return channel_.read(room); }, patience);
    if (progress && progress->state == State::ready) {
      reader_.feed({room.data(), progress->bytes});
    } else if (progress && (progress->state == State::broken || !reader_.end_of_input())) {
      throw NoAnswer(fmt::format("the connection to the master at {} was cut", url_), true);
    }
    return progress.has_value();
  }

  NoAnswer silence() const {
    return {fmt::format("the master at {} has not answered for {}", url_,
                        describe_duration(answer_time_)),
            true};
  }

  void verify(const std::string& token, const std::string& host) {
    const auto authority = authority_pinned_by(token);
    if (!authority) {
      throw Error(Error::Kind::unauthorised,
                  "the token is not one of drover's; check that all of it was copied");
    }
    const auto progress = persist([&] { return channel_.shake_hands(host); }, connect_time);
    if (!progress || progress->state != State::ready) {
      throw NoAnswer(fmt::format("can't start TLS with {}; a master that listens on loopback "
                                 "speaks plain http://",
                                 url_),
                     false);
    }
    if (channel_.is_master_under(*authority)) {
      return;
    }
    if (const auto reason = channel_.distrust_as(host)) {
      throw Error(
          Error::Kind::unauthorised,
          fmt::format("the server at {} is not the master that issued this token, nor a "
                      "proxy that this system trusts ({}), so the token was not sent; check both",
                      url_, *reason));
    }
  }

  std::string url_;
  Duration answer_time_;
  Fd socket_;
  Channel channel_;
  MessageReader reader_{MessageReader::Of::responses};
};

Client::Client(Url url, std::string token, Duration answer_time)
    : token_(std::move(token)), answer_time_(answer_time) {
  move_to(std::move(url));
}

void Client::move_to(Url url) {
  if (!url.is_secure && !url.address.is_loopback()) {
    throw Error(Error::Kind::invalid,
                fmt::format("{} would carry the token in the clear; beyond loopback a master "
                            "speaks https://",
                            url.text()));
  }
  if (url.text() != url_.text()) {
    url_ = std::move(url);
    idle_link_.reset();
  }
}

Client::~Client() = default;

Response Client::send(const std::string& method, const std::string& target, const std::string& body,
                      Headers headers) {
  if (!body.empty()) {
    headers.emplace("Content-Type", "application/json");
  }
  auto link = take_link();
  link->write(head_for(method, target, std::move(headers), body.size()) + body);
  return receive(std::move(link), nullptr);
}

void Client::download(const std::string& target, const Sink& sink) {
  auto link = take_link();
  link->write(head_for("GET", target, {}, 0));
  receive(std::move(link), sink);
}

void Client::upload(const std::string& target, const File& file, const Progress& progress) {
  const std::uint64_t size = file.size();
  auto link = take_link();
  bool is_heard =
      link->write(head_for("PUT", target, {{"Content-Type", "application/octet-stream"}}, size));
  for (std::uint64_t sent = 0; is_heard && sent < size;) {
    const std::string block = file.read_at(sent, std::min<std::uint64_t>(block_size, size - sent));
    if (block.empty()) {
      throw Error(Error::Kind::conflict,
                  fmt::format("{} changed while it was sent; try again", file.path().string()));
    }
    is_heard = link->write(block);
    sent += block.size();
    progress(sent);
  }
  receive(std::move(link), nullptr);
}

std::unique_ptr<Client::Link> Client::take_link() {
  auto link = std::move(idle_link_);
  if (!link || !link->is_usable()) {
    link = std::make_unique<Link>(url_, token_, answer_time_);
  }
  pause_for(Duration::zero());  // The last moment at which Ctrl-C leaves nothing to undo.
  ++requests_sent_;
  return link;
}

std::string Client::head_for(const std::string& method, const std::string& target, Headers headers,
                             std::uint64_t length) const {
  headers["Host"] = url_.address.text();
  if (!token_.empty()) {
    headers["Authorization"] = "Bearer " + token_;
  }
  if (method != "GET") {
    headers["Content-Length"] = std::to_string(length);
  }
  return request_head(method, url_.prefix + target, headers);
}

Response Client::receive(std::unique_ptr<Link> link, const Sink& sink) {
  const Head head = link->read_head();
  Response response{head.status, head.headers};
  const bool is_success = head.status / 100 == 2;
  const Sink hold = [&](std::string_view bytes) {
    if (response.body.size() + bytes.size() > answer_limit) {
      throw Error(Error::Kind::too_large,
                  "the master's answer is larger than " + describe_size(answer_limit));
    }
    response.body += bytes;
  };
  if (is_success && sink) {
    link->read_body(sink, true);
  } else {
    link->read_body(hold, false);
  }
  if (head.keep_alive) {
    idle_link_ = std::move(link);
  }
  if (!is_success) {
    throw error_in(response);
  }
  return response;
}

}  // namespace drover::http
