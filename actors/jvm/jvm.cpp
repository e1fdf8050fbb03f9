#include "actors/jvm/jvm.hpp"

#include <charconv>

#include "actors/jars/ascii_path.hpp"
#include "actors/jvm/jvm_options.hpp"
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

int version_of(const fs::path& home) {
  constexpr std::string_view key = "JAVA_VERSION=\"";
  // A build may have made this JVM, and a pipe or a device in place of the file.
  const auto read = result_of(
      [&] { return File(home / "release", O_RDONLY | O_NONBLOCK).read_at(0, 64 * kibibyte); });
  const std::string release = read ? read.value() : "";
  int version = 0;
  if (const auto at = release.find(key); at != std::string::npos) {
    std::from_chars(release.data() + at + key.size(), release.data() + release.size(), version);
  }
  return version;
}

std::string identity_of(const fs::path& home) {
  std::string identity = home.string();
  for (const char* part : {"lib/modules", "lib/server/libjvm.so"}) {
    boost::system::error_code missing;
    identity += fmt::format(" {} {}", fs::file_size(home / part, missing),
                            fs::last_write_time(home / part, missing));
  }
  return identity;
}

}  // namespace

Jvm find_jvm(const JavaStep& step, const Variables& environment) {
  const fs::path program = fs::absolute(find_java(step, environment));
  const fs::path home = fs::canonical(program).parent_path().parent_path();
  // Java 8 keeps this library a level deeper, and a wrapper script has none beside it.
  const bool takes_launcher = fs::exists(home / "lib/libinstrument.so") &&
                              fast_paths_for(jvm_options(step, environment)) != FastPaths::none;
  return {program, takes_launcher, version_of(home), identity_of(home)};
}

void check_can_read(const Jvm& jvm, const fs::path& folder, const Variables& environment) {
  std::string locale;
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    locale = locale.empty() ? value_of(environment, name) : locale;
  }
  // A wrapper script has no version, and may set a locale itself.
  if (jvm.version > 0 && !is_ascii(folder.string()) &&
      (locale.empty() || locale == "C" || locale == "POSIX")) {
    throw Error(Error::Kind::invalid,
                "java can't load classes from " + printable(folder.string()) +
                    " without a locale; give the agent a home with only ASCII in its path, or "
                    "start it with LANG=C.UTF-8");
  }
}

}  // namespace drover
