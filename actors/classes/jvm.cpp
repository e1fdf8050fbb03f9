#include "actors/classes/jvm.hpp"

#include <algorithm>

#include "actors/platform/diagnostics.hpp"
#include "actors/platform/process.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

std::string value_of(const Variables& environment, const std::string& name) {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

fs::path find_java(const JavaStep& step, const Variables& environment) {
  const std::string home = step.home.empty() ? value_of(environment, "JAVA_HOME") : step.home;
  if (home.empty()) {
    if (const auto program = find_program("java", value_of(environment, "PATH"))) {
      return *program;
    }
    throw Error(Error::Kind::not_found,
                "this agent has no JVM: java is not on its PATH and JAVA_HOME is unset; install "
                "one there (such as default-jre-headless), or name one with the step's \"home\"");
  }
  if (const auto program = find_program("java", home + "/bin")) {
    return *program;
  }
  throw Error(Error::Kind::not_found,
              "this agent has no JVM at " + printable(home) +
                  "/bin/java; install one there, or correct " +
                  (step.home.empty() ? "JAVA_HOME" : "the step's \"home\""));
}

/// Whether an option might take java.instrument away.
bool limits_modules(const JavaStep& step, const Variables& environment) {
  std::vector<std::string> options = step.options;
  for (const char* name : {"JDK_JAVA_OPTIONS", "JAVA_TOOL_OPTIONS", "_JAVA_OPTIONS"}) {
    options.push_back(value_of(environment, name));
  }
  return std::ranges::any_of(options, [](const std::string& option) {
    return option.find("--limit-modules") != std::string::npos;
  });
}

}  // namespace

Jvm find_jvm(const JavaStep& step, const Variables& environment) {
  const fs::path program = fs::absolute(find_java(step, environment));
  // Java 8 keeps this library a level deeper, and a wrapper script has none beside it.
  const fs::path library = fs::canonical(program).parent_path() / "../lib/libinstrument.so";
  return {program, fs::exists(library) && !limits_modules(step, environment)};
}

}  // namespace drover
