// A real HTTP server with routes of the test's own, and a client that sends it raw bytes.
#pragma once

#include <doctest/doctest.h>
#include <poll.h>
#include <sys/socket.h>

#include <atomic>

#include "actors/node/tls/token.hpp"
#include "tools/http/client/client.hpp"
#include "tools/http/client/interrupts.hpp"
#include "tools/http/client/link.hpp"
#include "tools/http/server/server.hpp"

namespace drover::test {

using namespace http;
using namespace std::chrono_literals;

/// A token here is the name of its role; any other that looks like a real one is an admin's.
struct Site {
  explicit Site(std::vector<Route> routes = {}, const ServerLimits& limits = {},
                const std::optional<Credentials>& credentials = {}) {
    Router router([this](const std::string& token) -> std::optional<TokenRecord> {
      ++tokens_seen;
      const auto role = authority_pinned_by(token) ? Role::admin : from_name<Role>(token);
      return role ? std::optional(TokenRecord{token, *role}) : std::nullopt;
    });
    router.add({{"GET", "/ping", anyone, Threads::read,
                 [](const Request&) { return Response{.body = "pong"}; }},
                {"POST", "/echo/{name}", Role::user, Threads::change,
                 [](const Request& request) {
                   return Response{.body = request.captures.at("name") + "|" +
                                           lookup(request.query, "q").value_or("") + "|" +
                                           request.body};
                 },
                 100}});
    router.add(std::move(routes));
    Listener listener = Listener::open({"127.0.0.1", 0});
    url = {credentials.has_value(), listener.address};
    server.emplace(std::move(listener), std::move(router),
                   credentials ? server_tls(*credentials) : nullptr, limits);
  }

  Client client(const std::string& token = "admin") const { return {url, token}; }

  std::atomic<int> tokens_seen = 0;
  Url url;
  std::optional<Server> server;
};

struct RawClient {
  explicit RawClient(const Site& site, std::string_view bytes = {})
      : socket(connect_to(site.url.address, 60s)) {
    write(bytes);
  }

  void write(std::string_view bytes) const {
    while (!bytes.empty() && wait_until_ready(socket.get(), POLLOUT, 60s)) {
      const ssize_t count = ::send(socket.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      REQUIRE(count > 0);
      bytes.remove_prefix(static_cast<std::size_t>(count));
    }
  }

  /// Until `ending` has arrived, or else until the server closes.
  std::string read(std::string_view ending = "never") {
    std::string text;
    std::array<char, 4096> room{};
    for (ssize_t count = 1; count > 0 && !text.ends_with(ending);) {
      REQUIRE(wait_until_ready(socket.get(), POLLIN, 60s));
      count = ::recv(socket.get(), room.data(), room.size(), 0);
      text.append(room.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
      was_reset = count < 0;
    }
    return text;
  }

  Fd socket;
  bool was_reset = false;
};

template <class Call>
Error::Kind refusal_of(Call call) {
  const auto outcome = result_of(call);
  REQUIRE_FALSE(outcome);
  return outcome.error().kind();
}

}  // namespace drover::test
