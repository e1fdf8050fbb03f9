// Starts an attempt's container and its services, while the keeper's loop goes on.
#pragma once

#include "actors/agent/keeper/isolation/podman.hpp"
#include "actors/agent/keeper/loop.hpp"

namespace drover {

class ContainerStart {
 public:
  /// All that it is given must outlive it.
  ContainerStart(const Plan& plan, const Job& job, BuildOutput& output, BuildProcesses& processes,
                 KeeperLoop& loop)
      : podman_(plan, job), job_(job), output_(output), processes_(processes), loop_(loop) {}

  /// Returns once steps can run. Throws an Error that says why not, also if the loop is
  /// interrupted. Either way, Podman::remove() is then due.
  void run(const Sandbox::Layout& layout);
  bool has_own_network() const { return podman_.has_own_network(); }

 private:
  enum class Shown : std::uint8_t { nothing, errors, all };

  void await(const Service& service);
  /// What it has printed and isn't shown in the log, or nothing if it has failed.
  std::optional<std::string> call(Command command, Shown shown);
  std::string must(Command command, const std::string& purpose);

  Podman podman_;
  const Job& job_;
  BuildOutput& output_;
  BuildProcesses& processes_;
  KeeperLoop& loop_;
};

}  // namespace drover
