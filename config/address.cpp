#include "config/address.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <charconv>

#include "messages/result.hpp"

namespace drover {

Address Address::parse(std::string_view text) {
  const auto refusal = [&] {
    return Error(Error::Kind::invalid,
                 fmt::format("\"{}\" is not an address; write HOST:PORT, as in 127.0.0.1:7380 or "
                             "[::1]:7380",
                             text));
  };
  const auto colon = text.rfind(':');
  if (colon == std::string_view::npos) {
    throw refusal();
  }
  std::string_view host = text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) {
    host = host.substr(1, host.size() - 2);
  } else if (host.find_first_of(":/ ") != std::string_view::npos) {
    throw refusal();
  }
  Address address{std::string(host.empty() ? "0.0.0.0" : host)};
  const std::string_view port = text.substr(colon + 1);
  const auto [end, error] = std::from_chars(port.data(), port.data() + port.size(), address.port);
  if (error != std::errc{} || end != port.data() + port.size()) {
    throw refusal();
  }
  return address;
}

std::string Address::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

bool Address::is_loopback() const {
  in_addr number{};
  return host == "localhost" || host == "::1" ||
         (::inet_pton(AF_INET, host.c_str(), &number) == 1 && ntohl(number.s_addr) >> 24 == 127);
}

bool Address::is_wildcard() const { return host == "0.0.0.0" || host == "::"; }

Address Address::from_this_machine() const {
  return is_wildcard() ? Address{host == "::" ? "::1" : "127.0.0.1", port} : *this;
}

}  // namespace drover
