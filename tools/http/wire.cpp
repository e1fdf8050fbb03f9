#include "tools/http/wire.hpp"

#include <fmt/core.h>

#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <limits>
#include <utility>

namespace drover::http {

namespace beast = boost::beast;
using Code = beast::error_code;

/// Hides which of Beast's two parsers is at work.
class MessageReader::Parser {
 public:
  virtual ~Parser() = default;
  virtual std::size_t parse(std::string_view bytes, Code& code) = 0;
  virtual void parse_end(Code& code) = 0;
  /// Adds to a complete head what follows from its fields.
  virtual void describe() = 0;

  Head head;
  std::string body;
  bool has_head = false;
  bool has_all = false;
};

namespace {

template <bool is_request>
class BeastParser final : public MessageReader::Parser, beast::http::basic_parser<is_request> {
 public:
  BeastParser() {
    this->header_limit(head_limit);
    this->body_limit(std::numeric_limits<std::uint64_t>::max());  // Each route has its own.
  }

  std::size_t parse(std::string_view bytes, Code& code) override {
    return this->put(boost::asio::const_buffer(bytes.data(), bytes.size()), code);
  }
  void parse_end(Code& code) override { this->put_eof(code); }

 private:
  using Text = beast::string_view;

  void on_request_impl(beast::http::verb, Text method, Text target, int version, Code&) override {
    head.method = std::string(method);
    head.target = std::string(target);
    head.is_http_1_0 = version < 11;
  }
  void on_response_impl(int status, Text, int, Code&) override { head.status = status; }
  void on_field_impl(beast::http::field, Text name, Text value, Code&) override {
    if (!has_head) {  // Trailers come too late to count.
      std::string& joined = head.headers[std::string(name)];
      joined += (joined.empty() ? "" : ", ") + std::string(value);
    }
  }
  void on_header_impl(Code&) override { has_head = true; }
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Code&) override {}
  std::size_t on_body_impl(Text bytes, Code&) override {
    body.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  void on_chunk_header_impl(std::uint64_t, Text, Code&) override {}
  std::size_t on_chunk_body_impl(std::uint64_t, Text bytes, Code& code) override {
    return on_body_impl(bytes, code);
  }
  void on_finish_impl(Code&) override { has_all = true; }

  void describe() override {
    if (const auto length = this->content_length()) {
      head.length = *length;
    }
    head.keep_alive = this->keep_alive();
  }
};

Error head_too_large() {
  return {Error::Kind::too_large,
          fmt::format("the URL and the headers may take {} bytes at most", head_limit)};
}

std::string with_headers(std::string text, const Headers& headers) {
  for (const auto& [name, value] : headers) {
    if (value.find_first_of("\r\n") != std::string::npos) {
      throw Error(Error::Kind::invalid, fmt::format("the {} header can't hold a line break", name));
    }
    text += fmt::format("{}: {}\r\n", name, value);
  }
  return text + "\r\n";
}

}  // namespace

MessageReader::MessageReader(Of kind) : kind_(kind) { next(); }
MessageReader::~MessageReader() = default;

void MessageReader::feed(std::string_view bytes) { unparsed_ += bytes; }

const Head* MessageReader::head() {
  if (parser_->has_head) {
    return &parser_->head;
  }
  while (!parser_->has_head && parse_some()) {
  }
  // Beast applies its limit to each call, so a head that trickles in would pass.
  if (parsed_ > head_limit) {
    throw head_too_large();
  }
  if (!parser_->has_head) {
    return nullptr;
  }
  parser_->describe();
  return &parser_->head;
}

std::string MessageReader::take_body() {
  while (!parser_->has_all && parse_some()) {
  }
  return std::exchange(parser_->body, {});
}

bool MessageReader::is_done() const { return parser_->has_all; }

bool MessageReader::end_of_input() {
  if (parser_->has_head) {
    Code code;
    parser_->parse_end(code);
  }
  return parser_->has_all;
}

void MessageReader::next() {
  parsed_ = 0;
  if (kind_ == Of::requests) {
    parser_ = std::make_unique<BeastParser<true>>();
  } else {
    parser_ = std::make_unique<BeastParser<false>>();
  }
}

bool MessageReader::parse_some() {
  if (unparsed_.empty()) {
    return false;
  }
  Code code;
  const std::size_t used = parser_->parse(unparsed_, code);
  unparsed_.erase(0, used);
  parsed_ += used;
  const bool needs_more = code == beast::http::error::need_more;
  if (code == beast::http::error::header_limit || (needs_more && unparsed_.size() > head_limit)) {
    throw head_too_large();
  }
  if (code && !needs_more) {
    throw Error(Error::Kind::invalid, "this is not well-formed HTTP: " + code.message());
  }
  return !needs_more;
}

std::string request_head(const std::string& method, const std::string& target,
                         const Headers& headers) {
  return with_headers(fmt::format("{} {} HTTP/1.1\r\n", method, target), headers);
}

std::string response_head(int status, const Headers& headers) {
  const std::string reason(beast::http::obsolete_reason(static_cast<beast::http::status>(status)));
  return with_headers(fmt::format("HTTP/1.1 {} {}\r\n", status, reason), headers);
}

std::string chunk_of(const Piece& piece) {
  std::string chunk;
  if (!piece.bytes.empty()) {
    chunk = fmt::format("{:x}\r\n{}\r\n", piece.bytes.size(), piece.bytes);
  }
  return piece.is_last ? std::move(chunk) + "0\r\n\r\n" : chunk;
}

}  // namespace drover::http
