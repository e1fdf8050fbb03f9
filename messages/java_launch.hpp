#pragma once

#include <string>
#include <vector>

namespace drover {

/// How a keeper starts a java step.
struct JavaLaunch {
  std::vector<std::string> command;  ///< The JVM's path, and all of its arguments.
};

}  // namespace drover
