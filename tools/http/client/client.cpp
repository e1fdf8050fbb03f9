#include "tools/http/client/client.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/units.hpp"
#include "tools/http/client/interrupts.hpp"
#include "tools/http/client/link.hpp"

namespace drover::http {
namespace {

constexpr std::size_t block_size = 64 * kibibyte;
constexpr std::size_t answer_limit = 256 * mebibyte;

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
  const auto address = result_of([&] { return Address::parse(place); });
  if (!address || place.starts_with(':')) {
    throw refusal();
  }
  url.address = address.value();
  return url;
}

std::string Url::text() const {
  return fmt::format("{}://{}{}", is_secure ? "https" : "http", address.text(), prefix);
}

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
  if (method != "GET") {
    headers["Content-Length"] = std::to_string(body.size());
  }
  link->write_head(method, url_.prefix + target, completed(std::move(headers)), body);
  return receive(std::move(link), nullptr);
}

void Client::download(const std::string& target, const Sink& sink, std::uint64_t offset) {
  auto link = take_link();
  link->write_head(
      "GET", url_.prefix + target,
      completed(offset == 0 ? Headers() : Headers{{"Range", fmt::format("bytes={}-", offset)}}));
  receive(std::move(link), sink, offset);
}

void Client::upload(const std::string& target, const File& file, const Progress& progress) {
  const std::uint64_t size = file.size();
  auto link = take_link();
  bool is_heard = link->write_head("PUT", url_.prefix + target,
                                   completed({{"Content-Type", "application/octet-stream"},
                                              {"Content-Length", std::to_string(size)}}));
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

std::unique_ptr<Link> Client::take_link() {
  auto link = std::move(idle_link_);
  if (!link || !link->is_usable()) {
    link = std::make_unique<Link>(url_, token_, answer_time_);
  }
  pause_for(Duration::zero());  // The last moment at which Ctrl-C leaves nothing to undo.
  ++requests_sent_;
  return link;
}

Headers Client::completed(Headers headers) const {
  headers["Host"] = url_.address.text();
  if (!token_.empty()) {
    headers["Authorization"] = "Bearer " + token_;
  }
  return headers;
}

Response Client::receive(std::unique_ptr<Link> link, const Sink& sink, std::uint64_t offset) {
  Response response = link->read_head();
  const bool is_success = response.status / 100 == 2;
  const Sink hold = [&](std::string_view bytes) {
    if (response.body.size() + bytes.size() > answer_limit) {
      throw Error(Error::Kind::too_large,
                  "the master's answer is larger than " + describe_size(answer_limit));
    }
    response.body += bytes;
  };
  if (is_success && sink) {
    std::uint64_t unwanted = response.status == 206 ? 0 : offset;  // A server may ignore a range.
    link->read_body(
        [&](std::string_view bytes) {
          const std::size_t skipped = std::min<std::uint64_t>(unwanted, bytes.size());
          unwanted -= skipped;
          sink(bytes.substr(skipped));
        },
        true);
  } else {
    link->read_body(hold, false);
  }
  idle_link_ = std::move(link);
  if (!is_success) {
    throw error_in(response);
  }
  return response;
}

}  // namespace drover::http
