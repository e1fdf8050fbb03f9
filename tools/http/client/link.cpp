#include "tools/http/client/link.hpp"

#include <fmt/core.h>
#include <poll.h>

#include "actors/node/tls/sockets.hpp"
#include "actors/node/tls/token.hpp"
#include "config/units.hpp"
#include "tools/http/beast.hpp"
#include "tools/http/client/interrupts.hpp"
#include "tools/http/tls.hpp"

namespace drover::http {
namespace {

constexpr Duration connect_time = std::chrono::seconds(10);
constexpr Duration quiet_time = std::chrono::milliseconds(250);

/// A socket whose waits end in `timed_out`, or at a signal. Asio's own end in neither.
struct PatientSocket : Socket {
  using Socket::Socket;

  std::size_t read_some(const auto& room, Code& code) {
    return persist(POLLIN, code, [&] { return Socket::read_some(room, code); });
  }
  std::size_t write_some(const auto& bytes, Code& code) {
    return persist(POLLOUT, code, [&] { return Socket::write_some(bytes, code); });
  }
  // Beast looks for these, and never calls them.
  std::size_t read_some(const auto& room);
  std::size_t write_some(const auto& bytes);

  std::size_t persist(short event, Code& code, const auto& try_once) {
    std::size_t count = try_once();
    while (code == asio::error::would_block) {
      if (wait_until_ready(native_handle(), event, patience)) {
        count = try_once();
      } else {
        code = asio::error::timed_out;
      }
    }
    return count;
  }

  Duration patience = connect_time;
};

}  // namespace

Fd connect_to(const Address& address, Duration patience) {
  Result<Fd> connected = Error(Error::Kind::unavailable, "");
  for (const Endpoint& endpoint : resolve(address)) {
    connected = result_of([&] {
      Fd socket = begin_connecting(endpoint);
      if (!wait_until_ready(socket.get(), POLLOUT, patience)) {
        throw Error(Error::Kind::unavailable, std::generic_category().message(ETIMEDOUT));
      }
      finish_connecting(socket);
      return socket;
    });
    if (connected) {
      break;
    }
  }
  return std::move(connected.value());
}

struct Link::Parts {
  /// Calls `work` with the stream to use.
  Code use(Duration patience, const auto& work) {
    Code code;
    socket.patience = patience;
    tls ? work(*tls, code) : work(socket, code);
    return code;
  }

  NoAnswer failure(const Code& code) const {
    return NoAnswer(code == asio::error::timed_out
                        ? fmt::format("the master at {} has not answered for {}", url,
                                      describe_duration(answer_time))
                        : fmt::format("the connection to the master at {} was cut", url));
  }

  std::string url;
  Duration answer_time;
  asio::io_context context{1};
  PatientSocket socket{context};
  std::optional<asio::ssl::stream<PatientSocket&>> tls;
  beast::flat_buffer input{2 * block_size};
  std::optional<Parser<false>> parser;
};

Link::Link(const Url& url, const std::string& token, Duration answer_time)
    : parts_(new Parts{url.text(), answer_time}) {
  auto connected =
      result_of([&] { return connect_to(url.address, std::min(connect_time, answer_time)); });
  if (!connected) {
    throw NoAnswer(
        fmt::format("can't reach the master at {} ({}); check that it is running and "
                    "that the URL is right",
                    url.text(), connected.error().what()));
  }
  parts_->socket.assign(asio::ip::tcp::v6(), connected.value().release());
  parts_->socket.non_blocking(true);
  parts_->socket.patience = std::min(connect_time, answer_time);
  parts_->input.reserve(block_size);
  tune(parts_->socket);
  if (url.is_secure) {
    verify(token, url.address.host);
  }
}

Link::~Link() = default;

void Link::verify(const std::string& token, const std::string& host) {
  const auto authority = authority_pinned_by(token);
  if (!authority && !token.empty()) {
    throw Error(Error::Kind::unauthorised,
                "the token is not one of drover's; check that all of it was copied");
  }
  SSL* session = parts_->tls.emplace(parts_->socket, *client_tls()).native_handle();
  if (!is_ip_address(host)) {
    SSL_ctrl(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
             std::string(host).data());
  }
  Code code;
  if (parts_->tls->handshake(asio::ssl::stream_base::client, code)) {
    throw NoAnswer(
        fmt::format("can't start TLS with {}; a master that listens on loopback speaks "
                    "plain http://",
                    parts_->url));
  }
  if (authority && is_master_under(session, *authority)) {
    return;
  }
  const auto reason = distrust_as(session, host);
  if (reason && !authority) {
    throw Error(
        Error::Kind::unauthorised,
        fmt::format(
            "signing in needs a certificate for {} that this system trusts ({}); a token doesn't",
            parts_->url, *reason));
  }
  if (reason) {
    throw Error(
        Error::Kind::unauthorised,
        fmt::format("the server at {} is not the master that issued this token, nor a proxy "
                    "that this system trusts ({}), so the token was not sent; check both",
                    parts_->url, *reason));
  }
}

bool Link::is_usable() const {
  return parts_->parser->keep_alive() &&
         !wait_until_ready(parts_->socket.native_handle(), POLLIN, Duration::zero());
}

bool Link::write_head(const std::string& method, const std::string& target, const Headers& headers,
                      const std::string& body) {
  beast::http::request_header<> head;
  head.method_string(method);
  head.target(target);
  return write(text_of(std::move(head), headers) + body);
}

bool Link::write(std::string_view bytes) {
  const Code code = parts_->use(parts_->answer_time, [&](auto& stream, Code& outcome) {
    asio::write(stream, asio::const_buffer(bytes.data(), bytes.size()), outcome);
  });
  if (code == asio::error::timed_out) {
    throw parts_->failure(code);
  }
  return !code;
}

Response Link::read_head() {
  Parser<false>& parser = parts_->parser.emplace();
  const Code code = parts_->use(parts_->answer_time, [&](auto& stream, Code& outcome) {
    beast::http::read_header(stream, parts_->input, parser, outcome);
  });
  if (is_malformed(code)) {
    throw Error(
        Error::Kind::invalid,
        fmt::format("what answers at {} is not a drover master; check the URL", parts_->url));
  }
  if (code) {
    throw parts_->failure(code);
  }
  return {static_cast<int>(parser.get().result_int()), parser.headers()};
}

void Link::read_body(const Client::Sink& sink, bool is_stream) {
  Parser<false>& parser = *parts_->parser;
  sink({});
  while (!parser.is_done()) {
    parser.expect_block();
    const Code code =
        parts_->use(is_stream ? quiet_time : parts_->answer_time, [&](auto& stream, Code& outcome) {
          beast::http::read_some(stream, parts_->input, parser, outcome);
        });
    if (!parser.block().empty() || code == asio::error::timed_out) {
      sink(parser.block());
    }
    if (code && code != beast::http::error::need_buffer &&
        (!is_stream || code != asio::error::timed_out)) {
      throw parts_->failure(code);
    }
  }
}

}  // namespace drover::http
