// A keeper's part of tools and mirrors: it waits for the first, and serves the second.
#pragma once

#include "actors/agent/keeper/loop.hpp"
#include "actors/agent/maven/mirror_setup.hpp"

namespace drover {

class BuildSupplies {
 public:
  /// Returns once the tools are in place, with any sandbox or container around them, or the loop is
  /// interrupted. Throws an Error that says why if the build can't have them, or its mirrors.
  BuildSupplies(const BuildFolder& folder, const Plan& plan, const Job& job, BuildOutput& output,
                KeeperLoop& loop, BuildProcesses& processes);

  /// For a step that is about to start.
  void prepare(Environment& environment) const;
  void prepare_files(const Environment& environment) const;

 private:
  const Plan& plan_;
  std::string java_options_;
  std::optional<MirrorSetup> mirrors_;
};

}  // namespace drover
