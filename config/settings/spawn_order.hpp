// What a spawn order may say, and its text, which is the same in the API and in the store.
#pragma once

#include <string>
#include <string_view>

#include "messages/spawn.hpp"

namespace drover {

constexpr std::size_t spawned_host_limit = 1000;

struct SshTarget {
  std::string user;  ///< Empty, like the port, to leave it to SSH's configuration.
  std::string host;
  std::string port;

  /// Takes [USER@]HOST[:PORT], with brackets round an IPv6 address. No part can pass for an option,
  /// or mean anything to the shell of a ProxyCommand. Throws Error.
  static SshTarget parse(std::string_view text);
};

/// The order with its defaults filled in. Throws an Error that names what is wrong with it.
SpawnOrder completed(SpawnOrder order);

std::string write_order(const SpawnOrder& order);
/// Throws Error unless the text is a JSON object with an order's keys, each of the right type.
SpawnOrder parse_order(const std::string& text);

}  // namespace drover
