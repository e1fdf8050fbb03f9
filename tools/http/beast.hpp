// What the server and the client share of Boost.Beast. It is slow to compile, so only the server's
// private header includes this one.
#pragma once

#include <utility>  // Asio 1.74 uses std::exchange without it.

// clang-format off
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/beast/core.hpp>
#include <boost/beast/http.hpp>
// clang-format on

#include <sstream>

#include "tools/http/message.hpp"

namespace drover::http {

namespace asio = boost::asio;
namespace beast = boost::beast;
using Code = boost::system::error_code;
using Socket = asio::ip::tcp::socket;

constexpr std::size_t head_limit = 32 * kibibyte;
constexpr std::size_t block_size = 64 * kibibyte;

/// Reads one message, and its body a block at a time. The reader has its own limit for that.
template <bool is_request>
struct Parser : beast::http::parser<is_request, beast::http::buffer_body> {
  Parser() {
    this->header_limit(head_limit);
    this->body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  Headers headers() const {
    Headers headers;
    for (const auto& field : this->get()) {
      std::string& joined = headers[std::string(field.name_string())];
      joined += (joined.empty() ? "" : ", ") + std::string(field.value());
    }
    return headers;
  }

  /// Makes room for the next read, after which block() has what it got of the body.
  void expect_block() {
    block_.resize(std::min<std::uint64_t>(this->content_length().value_or(block_size), block_size));
    this->get().body() = {block_.data(), block_.size()};
  }
  std::string_view block() const {
    return {block_.data(), block_.size() - this->get().body().size};
  }

 private:
  std::string block_;
};

/// The peer has sent something that is no HTTP, rather than too little.
inline bool is_malformed(const Code& code) {
  using enum beast::http::error;
  return code.category() == Code(bad_method).category() && code != end_of_stream &&
         code != partial_message && code != need_buffer;
}

/// Throws Error if a header holds a line break.
template <bool is_request>
std::string text_of(beast::http::header<is_request> head, const Headers& headers) {
  for (const auto& [name, value] : headers) {
    if (value.find_first_of("\r\n") != std::string::npos) {
      throw Error(Error::Kind::invalid, "the " + name + " header can't hold a line break");
    }
    head.set(name, value);
  }
  std::ostringstream text;
  text << head;
  return text.str();
}

/// Sends small writes at once, and notices within a minute or so that the peer's machine is gone.
inline void tune(Socket& socket) {
  for (const auto& [level, name, value] : {std::array<int, 3>{IPPROTO_TCP, TCP_NODELAY, 1},
                                           {SOL_SOCKET, SO_KEEPALIVE, 1},
                                           {IPPROTO_TCP, TCP_KEEPIDLE, 30},
                                           {IPPROTO_TCP, TCP_KEEPINTVL, 10},
                                           {IPPROTO_TCP, TCP_KEEPCNT, 3}}) {
    ::setsockopt(socket.native_handle(), level, name, &value, sizeof value);
  }
}

}  // namespace drover::http
