// The one list of the JVM options that are known to work beside drover's own.
//
// The launcher and the archives come and go with the state of the cache, so a step may have them
// only if that can't change its result. Any option that isn't listed is taken to be one that could.
#pragma once

#include <string>
#include <vector>

#include "messages/job.hpp"

namespace drover {

/// Each includes those before it.
enum class FastPaths {
  none,      ///< Plain `java -cp`, on whole jars.
  launcher,  ///< The JVM may start with jars missing.
  archives,  ///< It may also be traced, list its classes, and use an archive.
};

/// What all of the options allow.
FastPaths fast_paths_for(const std::vector<std::string>& options);

/// The step's options, between those that the JVM takes from its environment before and after them.
std::vector<std::string> jvm_options(const JavaStep& step, const Variables& environment);

/// What a tool's start script passes to its JVM from `variable`, such as MAVEN_OPTS, and from the
/// other variables that the same script reads.
std::vector<std::string> tool_options(const std::string& variable, const Variables& environment);

}  // namespace drover
