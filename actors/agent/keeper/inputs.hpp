// Puts the artifacts of earlier stages into the workspace. Whatever is in their way is replaced,
// and no link is followed.
//
// A git step would undo those that its repository tracks. So they go in after the git steps that a
// stage begins with.
#pragma once

#include "actors/agent/keeper/loop.hpp"
#include "actors/streams/artifacts/folder_beneath.hpp"
#include "actors/streams/artifacts/format.hpp"

namespace drover {

class Inputs {
 public:
  /// Returns once the archives are on this agent, or the loop is interrupted. Throws an Error if
  /// they don't come, or two of them differ at one path.
  Inputs(const BuildFolder& folder, const Plan& plan, BuildOutput& output, KeeperLoop& loop);

  /// Does nothing the second time.
  void put();

 private:
  struct Source {
    Artifact artifact;
    std::size_t input = 0;
  };

  void add(std::size_t input, const Artifact& artifact);
  void copy(const File& archive, const Artifact& artifact, const FolderBeneath& workspace);

  const Plan& plan_;
  BuildOutput& output_;
  KeeperLoop& loop_;
  std::vector<std::string> archives_;
  std::map<std::string, Source> files_;
};

}  // namespace drover
