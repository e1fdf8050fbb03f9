// The keeper's part of a java step: it makes others wait for the jars that haven't arrived.
#pragma once

#include <string>

#include "messages/java_launch.hpp"

namespace drover {

/// How a launch is handed from the agent to the keeper, as a file's content.
std::string write_java_launch(const JavaLaunch& launch);
JavaLaunch parse_java_launch(const std::string& text);

/// One for each build. It must live until the build's processes have ended.
class JavaGuard {
 public:
  /// Call once before starting the command, with SIGIO blocked. Throws if it can't.
  void add(const JavaLaunch& launch);

  struct Advice {
    bool waiting = false;  ///< Call again within 20 ms. Otherwise SIGIO says when.
    bool hold = false;     ///< Don't start the command yet, and keep running processes stopped.
  };
  /// Never blocks for long.
  Advice attend();
};

}  // namespace drover
