// The podman commands for one attempt's containers. This runs none of them but those that clear
// them away.
//
// The steps' container only waits, and each step is executed in it. Services join its network. Its
// root is the agent's user, so the workspace needs no change of owner to be used inside.
#pragma once

#include "actors/agent/keeper/isolation/sandbox.hpp"
#include "actors/agent/plan.hpp"

namespace drover {

class Podman {
 public:
  /// Both must outlive it. Throws Error if the machine has no podman.
  Podman(const Plan& plan, const Job& job);

  /// Otherwise the steps have the machine's.
  bool has_own_network() const;
  /// With its variables expanded. Throws Error if that makes it invalid.
  std::string reference(const std::string& image) const;

  /// Of `layout`, it shows only what is the attempt's own.
  Command start(const Sandbox::Layout& layout) const;
  /// Prints {"pid": NUMBER, "env": ["NAME=VALUE"]}.
  Command describe() const;
  /// Runs the shell script on its standard input. Descriptor 3 is passed on.
  Command execute() const;

  Command start(const Service& service) const;
  Command ask_if_ready(const Service& service) const;
  /// Prints true or false.
  Command ask_if_running(const Service& service) const;
  Command show_last_lines(const Service& service) const;

  // These two block, and throw an Error that says why if they fail.
  /// Removes the containers, if there are any.
  void remove() const;
  /// Gives the agent's user the files that containers have left to others. It leaves that to any
  /// stage that still has a claim().
  void reclaim_files() const;
  File claim() const;

 private:
  Command command(std::vector<std::string> words) const;
  std::string expanded(const std::string& text) const;
  std::string name_of(const Service& service) const { return name_ + "-" + service.name; }

  const Plan& plan_;
  const Job& job_;
  fs::path program_;
  std::string name_;
};

/// Whether it is the process that holds the namespaces of all of a rootless user's containers.
bool is_shared_by_podman(pid_t process);

/// Why this machine can't run images. Empty if it seems that it can.
std::string container_trouble();

}  // namespace drover
