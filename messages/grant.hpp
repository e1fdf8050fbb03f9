// What an agent may fetch for one attempt. It is served nothing else.
#pragma once

#include "messages/tool.hpp"

namespace drover {

/// The agent is being assigned the attempt. May be repeated.
struct GrantBlobs {
  AttemptId attempt{};
  std::vector<ClassPath> class_paths;
  /// Each class path's main class, where the first hints start. One that is missing or wrong costs
  /// the step a round trip.
  std::vector<std::string> mains;
  std::vector<ToolVersion> tools;
  std::vector<std::string> mirrors;
  std::string job;
};

}  // namespace drover
