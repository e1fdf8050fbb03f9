// What an agent may fetch for one attempt. It is served nothing else.
#pragma once

#include "messages/blob.hpp"
#include "messages/tool.hpp"

namespace drover {

/// What an attempt's dependencies are recorded under. The stages of a matrix share theirs.
inline std::string recorded_name(const std::string& job, const std::string& stage) {
  return stage.empty() ? job : job + "/" + stage.substr(0, stage.find('['));
}

/// The agent is being assigned the attempt. May be repeated.
struct GrantBlobs {
  AttemptId attempt{};
  std::vector<ClassPath> class_paths;
  /// Each class path's main class, where the first hints start. One that is missing or wrong costs
  /// the step a round trip.
  std::vector<std::string> mains;
  std::vector<ToolVersion> tools;
  std::vector<std::string> mirrors;
  std::string job;  ///< From recorded_name().
  std::vector<BlobRef> inputs;
};

}  // namespace drover
