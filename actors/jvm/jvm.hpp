// Finds the JVM for a step, and tells whether it can start before its jars have arrived.
#pragma once

#include "actors/platform/file.hpp"
#include "messages/job.hpp"

namespace drover {

struct Jvm {
  fs::path program;
  bool takes_launcher = false;  ///< It can load the launcher, and the step's options allow that.
  int version = 0;              ///< As in "Java 17". 0 if the JVM's folder doesn't say.
  std::string identity;         ///< Changes when the JVM is upgraded in place.
};

/// Looks in the step's "home", else in $JAVA_HOME, else on $PATH. Throws Error if there is none.
Jvm find_jvm(const JavaStep& step, const Variables& environment);

/// Throws Error if the JVM would have no locale in which to read the name of the agent's `folder`.
void check_can_read(const Jvm& jvm, const fs::path& folder, const Variables& environment);

}  // namespace drover
