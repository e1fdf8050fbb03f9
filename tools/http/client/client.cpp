#include "tools/http/client/client.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "config/units.hpp"
#include "messages/lease.hpp"
#include "tools/http/client/interrupts.hpp"
#include "tools/http/client/link.hpp"

namespace drover::http {
namespace {

constexpr std::size_t upload_block_size = 64 * kibibyte;
constexpr std::size_t list_limit = 4 * kibibyte;
constexpr std::size_t answer_limit = 256 * mebibyte;

constexpr Duration probe_time = std::chrono::seconds(2);
/// Longer than a takeover lasts.
constexpr Duration takeover_time = 3 * lease_time;

Url parse_one(std::string_view text) {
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

void require_privacy(const Url& url) {
  if (!url.is_private()) {
    throw Error(Error::Kind::invalid,
                fmt::format("{} would carry the token in the clear; beyond loopback a master "
                            "speaks https://",
                            url.text()));
  }
}

/// Zero if nothing answers.
int status_at(const Url& url, const std::string& token, const std::string& path) {
  const auto status = result_of([&] {
    Link link(url, token, probe_time);
    link.write_head("GET", url.prefix + path, {{"Host", url.address.text()}});
    return link.read_head().status;
  });
  return status ? status.value() : 0;
}

}  // namespace

Url Url::parse(std::string_view text) {
  if (text.find(',') == std::string_view::npos) {
    return parse_one(text);
  }
  static const std::regex separator(", *(?=https?://)");  // A path may have commas of its own.
  if (text.size() > list_limit) {
    throw Error(Error::Kind::invalid,
                "a list of masters may have " + describe_size(list_limit) + " at most");
  }
  std::vector<Url> all;
  std::for_each(std::cregex_token_iterator(text.begin(), text.end(), separator, -1), {},
                [&](const std::csub_match& part) { all.push_back(parse_one(part.str())); });
  Url first = all.at(0);
  first.others.assign(all.begin() + 1, all.end());
  return first;
}

void Url::add_other(std::string_view text) {
  if (const Url other = parse_one(text); other.is_private()) {
    others.push_back(other);
  }
}

std::string Url::list() const {
  std::string all = text();
  for (const Url& other : others) {
    all += "," + other.text();
  }
  return all;
}

std::string Url::text() const {
  return fmt::format("{}://{}{}", is_secure ? "https" : "http", address.text(), prefix);
}

Client::Client(Url url, std::string token, Duration answer_time)
    : token_(std::move(token)), answer_time_(answer_time) {
  move_to(std::move(url));
}

void Client::move_to(Url url) {
  require_privacy(url);
  std::ranges::for_each(url.others, require_privacy);
  if (std::exchange(given_, url.list()) != url.list()) {
    masters_ = std::exchange(url.others, {});
    if (!masters_.empty()) {
      masters_.insert(masters_.begin(), url);
    }
    url_ = std::move(url);
    idle_link_.reset();
    chosen_at_ = {};
  }
}

/// A standby refuses everything, and a master whose database or bucket is away only /healthz. If a
/// standby answers and no master does, a takeover is under way.
void Client::choose_master() {
  using Clock = std::chrono::steady_clock;
  if (masters_.empty() || Clock::now() < chosen_at_ + lease_beat) {
    return;
  }
  for (const auto deadline = Clock::now() + takeover_time;; pause_for(Duration(100))) {
    std::optional<Url> best;
    bool has_standby = false;
    for (const Url& master : masters_) {
      const int health = status_at(master, token_, "/healthz");
      if (health == 200) {
        best = master;
        break;
      }
      has_standby = has_standby || health == 503;
      best = health == 503 && status_at(master, token_, "/api/v1/signpost") == 200 ? master : best;
    }
    if (best && best->text() != url_.text()) {
      std::ranges::stable_partition(masters_,
                                    [&](const Url& url) { return url.text() == best->text(); });
      url_ = *best;
      idle_link_.reset();
    }
    if (best || !has_standby || Clock::now() >= deadline) {
      chosen_at_ = best ? Clock::now() : Clock::time_point();
      return;
    }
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
    const std::string block =
        file.read_at(sent, std::min<std::uint64_t>(upload_block_size, size - sent));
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
  choose_master();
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
    const std::string asked = url_.text();
    std::uint64_t unwanted = response.status == 206 ? 0 : offset;  // A server may ignore a range.
    link->read_body(
        [&](std::string_view bytes) {
          const std::size_t skipped = std::min<std::uint64_t>(unwanted, bytes.size());
          unwanted -= skipped;
          sink(bytes.substr(skipped));
          // The sink may have asked for something, and found another master. This one may never
          // say that it has ended.
          if (url_.text() != asked) {
            throw NoAnswer(fmt::format("the master at {} has lost its lease", asked));
          }
        },
        true);
  } else {
    link->read_body(hold, false);
  }
  idle_link_ = std::move(link);
  chosen_at_ = response.status == 503 ? decltype(chosen_at_)() : chosen_at_;
  if (!is_success) {
    throw error_in(response);
  }
  return response;
}

}  // namespace drover::http
