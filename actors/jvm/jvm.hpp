// Finds the JVM for a step, and tells whether it can start before its jars have arrived.
#pragma once

#include "actors/platform/file.hpp"
#include "messages/job.hpp"

namespace drover {

struct Jvm {
  fs::path program;
  bool takes_launcher = false;  ///< It is Java 9 or later, and can load a Java agent.
  int version = 0;              ///< As in "Java 17". 0 if the JVM's folder doesn't say.
  std::string identity;         ///< Changes when the JVM is upgraded in place.
};

/// Looks in the step's "home", else in $JAVA_HOME, else on $PATH. Throws Error if there is none.
Jvm find_jvm(const JavaStep& step, const Variables& environment);

/// The step's options, between those that the JVM takes from its environment before and after them.
std::vector<std::string> jvm_options(const JavaStep& step, const Variables& environment);

}  // namespace drover
