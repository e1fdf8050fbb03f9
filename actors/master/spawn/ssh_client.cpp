#include "actors/master/spawn/ssh_client.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <sstream>

#include "actors/platform/diagnostics.hpp"
#include "config/settings/spawn_order.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

/// Answers in place of a person, for jump hosts too. Given a fingerprint, ssh compares it itself.
constexpr std::string_view answers = R"(#!/bin/sh
case $1 in *"key fingerprint is"*) ;; *) exit 1 ;; esac
for key in $DROVER_HOST_KEYS; do
  case $1 in *"$key"*) echo "$key"; exit ;; esac
done
printf '%s\n' "$1" >&2
echo no
)";

// The first value of an option counts. So these come before the admin's options,
constexpr std::array fixed_options{
    "BatchMode=no",     "NumberOfPasswordPrompts=0", "LogLevel=INFO",
    "ControlPath=none", "ExitOnForwardFailure=yes",  "ClearAllForwardings=no",
    "RequestTTY=no",    "RemoteCommand=none",        "ForwardAgent=no",
    "ForwardX11=no",    "FingerprintHash=sha256"};
// and these after them.
constexpr std::array default_options{"StrictHostKeyChecking=ask", "ConnectTimeout=10",
                                     "ServerAliveInterval=5", "ServerAliveCountMax=3"};

struct Symptom {
  std::string_view sign;
  std::string_view meaning;  ///< {} stands for the line that holds the sign.
};

// clang-format off
constexpr std::array symptoms = std::to_array<Symptom>({
  {"has changed and you have requested", "the host key has changed, so this may be another machine; if you know why, remove the old key from the master's known_hosts with `ssh-keygen -R`"},
  {"key fingerprint is",      "the host key is unknown ({}); check it, and pass it to --accept-host-key"},
  {"Host key verification",   "the host key is not in the master's known_hosts, or is revoked"},
  {"not accessible",          "the key is not on the master ({})"},
  {"Permission denied (",     "the host refused the master's keys; authorise the one that `drover spawn --print-key` shows, or name another with -i"},
  {"Could not resolve",       "the host is unreachable from the master ({})"},
  {"connect to host",         "the host is unreachable from the master ({})"},
  {"open failed: connect",    "the host is unreachable from the jump host ({})"},
  {"port forwarding failed",  "the host allows no tunnel; set AllowTcpForwarding in its sshd_config, or use --direct"},
  {"No space left on device", "the host's disk is full; make room, or choose another --remote-home"},
  {"quota exceeded",          "the user's disk quota on the host is full; make room, or choose another --remote-home"},
});
// clang-format on

/// The last line that holds `sign` and isn't empty.
std::string line_with(const std::string& text, std::string_view sign) {
  std::string found;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) {
    line.erase(line.find_last_not_of("\r. ") + 1);
    if (!line.empty() && line.find(sign) != std::string::npos) {
      found = printable(line);
    }
  }
  return found;
}

Command openssh(const std::string& program) {
  Command command{.environment = current_environment()};
  const auto path = find_program(program, command.environment["PATH"] + ":/usr/bin");
  if (!path) {
    throw Error(Error::Kind::unavailable,
                fmt::format("the master has no {}; install openssh-client there", program));
  }
  command.arguments = {path->string()};
  return command;
}

}  // namespace

Command SshClient::shell_on(const SpawnOrder& order, const Address& cluster) const {
  Command command = openssh("ssh");
  const auto add = [&](const char* flag, const std::string& value) {
    if (!value.empty()) {
      command.arguments.insert(command.arguments.end(), {flag, value});
    }
  };
  const auto add_options = [&](const auto& options) {
    for (const auto& option : options) {
      add("-o", option);
    }
  };
  const SshTarget target = SshTarget::parse(order.host);
  add("-l", target.user);
  add("-p", target.port);
  add("-J", order.jump);
  add("-i", order.key);
  add_options(fixed_options);
  add_options(order.options);
  add_options(default_options);
  if (order.key.empty() && fs::exists(folder_ / "key")) {
    add("-i", (folder_ / "key").string());
    // Naming one key would otherwise put the user's own out of use.
    add_options(std::array{"IdentityFile=~/.ssh/id_ed25519", "IdentityFile=~/.ssh/id_ecdsa",
                           "IdentityFile=~/.ssh/id_rsa"});
  }
  if (!order.direct) {
    add("-R", "127.0.0.1:0:" + cluster.text());
  }
  command.arguments.insert(command.arguments.end(), {"--", target.host, "sh"});

  command.environment["SSH_ASKPASS"] = answering_script().string();
  command.environment["SSH_ASKPASS_REQUIRE"] = "force";
  std::string& accepted = command.environment["DROVER_HOST_KEYS"] = "";
  for (const std::string& key : order.host_keys) {
    accepted += key + " ";
  }
  return command;
}

fs::path SshClient::answering_script() const {
  const std::lock_guard lock(mutex_);
  fs::path script = folder_ / "askpass";
  // A restore brings it back without its mode.
  if (read_file_if_exists(script) != answers || ::access(script.c_str(), X_OK) != 0) {
    create_folder_durably(folder_, 0700);
    replace_file(script, answers, 0700);
  }
  return script;
}

std::string SshClient::public_key() const {
  const std::lock_guard lock(mutex_);
  const fs::path file = folder_ / "key.pub";
  if (!fs::exists(file)) {
    create_folder_durably(folder_, 0700);
    fs::remove(folder_ / "key");
    Command keygen = openssh("ssh-keygen");
    keygen.arguments.insert(keygen.arguments.end(),
                            {"-q", "-t", "ed25519", "-N", "", "-C", "drover@" + host_name(), "-f",
                             (folder_ / "key").string()});
    if (Process(keygen).wait() != 0) {
      throw Error(Error::Kind::unavailable, "ssh-keygen cannot make a key in " + folder_.string());
    }
    File(folder_ / "key", O_RDONLY).sync();
    File(file, O_RDONLY).sync();
    sync_folder(folder_);
  }
  return line_with(read_file(file), "");
}

std::optional<std::uint16_t> tunnel_port_in(const std::string& errors) {
  // The host's own output may have left the line unfinished.
  constexpr std::string_view before = "Allocated port ";
  std::istringstream words(errors.substr(std::min(errors.find(before), errors.size())));
  std::uint16_t port = 0;
  std::string next;
  return words.ignore(before.size()) >> port >> next && next == "for" ? std::optional(port)
                                                                      : std::nullopt;
}

std::string unknown_key_in(const std::string& errors) {
  const std::string line = line_with(errors, "key fingerprint is");
  return line.substr(std::min(line.find("SHA256:"), line.size()));
}

std::string explain_ssh_failure(const std::string& errors) {
  for (const Symptom& symptom : symptoms) {
    if (const std::string line = line_with(errors, symptom.sign); !line.empty()) {
      return fmt::format(fmt::runtime(symptom.meaning), line);
    }
  }
  const std::string last = line_with(errors, "");
  return last.empty() || tunnel_port_in(last) ? "the SSH connection ended"
                                              : "the SSH connection ended: " + last;
}

}  // namespace drover
