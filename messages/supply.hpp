// How a runner has the cache supply its build with tools and mirrors.
#pragma once

#include "messages/tool.hpp"

namespace drover {

/// From now on the cache serves the build's mirrors. It answers once the tools are in place. After
/// a restart of the agent or of the cache it is repeated, and tools in use are left as they are.
struct SupplyBuild {
  BuildId build{};
  std::string job;
  std::string folder;  ///< See actors/agent/supply_folder.hpp.
  std::vector<ToolVersion> tools;
  bool has_mirrors = false;
  std::string local_repository;  ///< Where Maven will copy the mirrors' files to.
  Variables environment;         ///< The steps', for the JVM that the tools will start.
};

struct ToolsReady {
  std::string java_options;  ///< For class-data sharing. May be empty.
};

/// The build's steps have ended.
struct EndSupply {
  BuildId build{};
};

}  // namespace drover
