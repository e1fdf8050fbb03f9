// Makes jars for tests, and runs the JDK's tools.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "actors/platform/process.hpp"

namespace drover::test {

using Contents = std::map<std::string, std::string>;

/// Writes a jar of `files` and of a manifest with these lines.
fs::path make_jar(const fs::path& jar, Contents files, const std::string& manifest = "");

/// Turns Java sources, by file name, into class files, by entry name.
Contents compile(const Contents& sources);

/// Bytes that don't compress, the same for each seed.
std::string noise(std::size_t size, unsigned seed = 1);

/// A tool of the JDK at $JAVA_HOME, or else on $PATH.
std::string jdk_tool(const std::string& name);

struct Outcome {
  int status = 0;
  std::string output;  ///< Standard output and error.
};
Outcome run(const std::vector<std::string>& command);

}  // namespace drover::test
