// A keeper's part of tools and mirrors: it waits for the first, and serves the second.
#pragma once

#include "actors/agent/keeper/loop.hpp"
#include "actors/agent/maven/mirror_setup.hpp"
#include "messages/result.hpp"

namespace drover {

class BuildSupplies {
 public:
  /// Returns once the tools are in place, with any sandbox around them, or the loop is
  /// interrupted. Throws an Error that says why if the build can't have them, or its mirrors.
  BuildSupplies(const BuildFolder& folder, const Plan& plan, const Job& job, BuildOutput& output,
                KeeperLoop& loop, BuildProcesses& processes);

  /// For a step that runs in the image, if there is one. The first call starts it, and so no
  /// program of the image runs while the source is checked out. Throws if that has failed.
  void need_container();
  /// For a step that is about to start.
  void prepare(Environment& environment) const;
  void prepare_files(const Environment& environment) const;

 private:
  void start_container();
  void serve_mirrors(bool from_container);

  const BuildFolder& folder_;
  const Plan& plan_;
  const Job& job_;
  BuildOutput& output_;
  KeeperLoop& loop_;
  BuildProcesses& processes_;
  std::optional<Result<Done>> container_start_;
  std::string java_options_;
  std::optional<MirrorSetup> mirrors_;
};

}  // namespace drover
