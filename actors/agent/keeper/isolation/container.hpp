// The running container in which an attempt's steps are executed.
#pragma once

#include "actors/platform/process.hpp"

namespace drover {

class Container {
 public:
  /// These two are from Podman's commands of the same names.
  Container(const std::string& description, Command execute);

  /// The image's own.
  const Environment& environment() const { return environment_; }

  /// The process that is returned stays outside, and ends as the command does. The caller must
  /// reap it.
  pid_t start(const Command& command) const;
  /// Those that steps have started.
  std::vector<pid_t> processes() const;
  /// A TCP socket of its own network.
  Fd make_socket() const;

 private:
  Command execute_;
  Environment environment_;
  pid_t first_ = 0;
  Fd handle_;
  fs::path namespace_;      ///< Of its processes, as /proc names it.
  std::vector<pid_t> own_;  ///< Those that only wait.
};

}  // namespace drover
