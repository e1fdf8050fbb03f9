// What an operator can set on a master, with the defaults. docs/settings.md explains each.
#pragma once

#include <boost/filesystem/path.hpp>
#include <optional>

#include "config/address.hpp"
#include "config/settings/services.hpp"
#include "config/settings/sign_in_settings.hpp"
#include "messages/job.hpp"

namespace drover {

/// How much the master pushes to an agent ahead of need. Less than `full` is for measuring.
enum class PrefetchMode : std::uint8_t { off, hints, full };
constexpr auto names(PrefetchMode) {
  return std::to_array<std::string_view>({"off", "hints", "full"});
}

struct MasterSettings {
  boost::filesystem::path home;
  Address http{"127.0.0.1", 7380};
  Address cluster{"127.0.0.1", 7381};
  /// The operator's own, for HTTP. Both are empty for the master's authority.
  boost::filesystem::path http_certificate;
  boost::filesystem::path http_key;
  bool http_plain = false;  ///< No TLS even beyond loopback, as behind a proxy.
  std::string url;          ///< Where users reach the master. Empty to make it from `http`.
  std::uint32_t local_agents = 0;
  std::uint32_t local_executors = 1;  ///< For each of those.
  LogPolicy log_policy = LogPolicy::batched;
  boost::filesystem::path staging;  ///< Empty for /dev/shm. The master uses a folder below it.
  std::uint64_t staging_quota = gibibyte;
  /// What the logs of all finished builds may take. Past it the oldest builds go.
  std::uint64_t history_limit = 100 * gibibyte;
  /// What the files of each mirror may take. Past it those unused for longest go.
  std::uint64_t mirror_limit = 20 * gibibyte;
  /// How long an agent may be away and keep its builds.
  Duration grace = std::chrono::minutes(15);
  bool keep_names = false;  ///< No agent may take the name of one that is offline.
  PrefetchMode prefetch = PrefetchMode::full;

  std::string smtp;              ///< A URL. Empty if the master can send no mail.
  std::string smtp_credentials;  ///< The name of a secret, or empty.
  std::string mail_from;         ///< Empty for drover at this machine's name.

  SignInSettings sign_in;

  Services services;
  /// What the streams that are in the bucket may take in the home too.
  std::uint64_t storage_cache = 10 * gibibyte;
  std::optional<Address> advertise;  ///< Where agents reach `cluster`, for a standby's sake.

  /// See Assignment. It outlasts a restart of the master, however short the grace is.
  Duration lease() const { return std::max<Duration>(grace, std::chrono::seconds(20)); }
};

}  // namespace drover
