// The system's OpenSSH client, as the master runs it: its command line, and the meaning of what it
// says. It never asks anyone anything, and it checks every host's key.
#pragma once

#include <mutex>

#include "actors/platform/process.hpp"
#include "config/address.hpp"
#include "messages/spawn.hpp"

namespace drover {

/// Any thread may use it. Calls block briefly.
class SshClient {
 public:
  /// `folder` is for the master's own key and a helper script. It is made on first use.
  explicit SshClient(fs::path folder) : folder_(std::move(folder)) {}

  /// Runs `sh` on the host. Unless the order is direct, a loopback port there leads to `cluster`.
  Command shell_on(const SpawnOrder& order, const Address& cluster) const;
  /// Makes the master's own key if there is none. From then on it is offered to every host.
  std::string public_key() const;

 private:
  fs::path answering_script() const;

  fs::path folder_;
  mutable std::mutex mutex_;
};

// These read what the client and the remote shell wrote to standard error.

/// The host's end of the tunnel.
std::optional<std::uint16_t> tunnel_port_in(const std::string& errors);
/// The fingerprint of a host that isn't known yet. Empty if there is none.
std::string unknown_key_in(const std::string& errors);
/// Why the connection ended, in one sentence.
std::string explain_ssh_failure(const std::string& errors);

}  // namespace drover
