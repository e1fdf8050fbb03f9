// What the class cache hands to a keeper, by way of the agent.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace drover {

/// A file that stands where a jar will be. Nobody may read it before it is filled.
struct Placeholder {
  std::string path;
  std::string jar_folder;  ///< The jar's place in the cache.
  std::uint32_t jar = 0;   ///< Its index among the class path's files.

  bool operator==(const Placeholder&) const = default;
};

/// How a keeper starts a java step.
struct JavaLaunch {
  std::vector<std::string> command;  ///< The JVM's path, and all of its arguments.
  std::string folder;                ///< The step's own.
  std::vector<Placeholder> placeholders;

  bool operator==(const JavaLaunch&) const = default;
};

}  // namespace drover
