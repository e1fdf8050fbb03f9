// How a runner has the cache supply its attempt with tools, mirrors and inputs.
#pragma once

#include "messages/assignment.hpp"

namespace drover {

/// From now on the cache serves the attempt's mirrors. It answers once the tools are in place.
/// After a restart of the agent or of the cache it is repeated, and tools in use are left as they
/// are.
struct SupplyAttempt {
  AttemptId attempt{};
  std::string job;
  std::string folder;  ///< See actors/agent/supply_folder.hpp.
  std::vector<ToolVersion> tools;
  bool has_mirrors = false;
  std::string local_repository;  ///< Where Maven will copy the mirrors' files to.
  Variables environment;         ///< The steps', for the JVM that the tools will start.
  bool is_sandboxed = false;  ///< Then it has no part in the archives of classes, which all share.
};

struct ToolsReady {
  std::string java_options;  ///< For class-data sharing. May be empty.
};

/// From now on the attempt holds its inputs. It is answered when they are whole, and may be
/// repeated.
struct AwaitInputs {
  AttemptId attempt{};
  std::vector<Input> inputs;
};

struct InputsReady {
  std::vector<std::string> files;  ///< One for each input.
  std::uint64_t fetched_bytes = 0;
};

/// The attempt's steps have ended.
struct EndSupply {
  AttemptId attempt{};
};

}  // namespace drover
