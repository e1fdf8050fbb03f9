// A host and a port, as settings and flags spell them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace drover {

struct Address {
  std::string host;  ///< A name or an address, without brackets.
  std::uint16_t port = 0;

  /// Takes HOST:PORT, [IPV6]:PORT, or :PORT for every interface. Throws Error otherwise.
  static Address parse(std::string_view text);
  std::string text() const;
  bool is_loopback() const;
  bool is_wildcard() const;
  /// Where this machine reaches what listens here: loopback, in place of a wildcard.
  Address from_this_machine() const;
  bool operator==(const Address&) const = default;
};

}  // namespace drover
