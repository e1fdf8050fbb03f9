#include "tests/support/jars.hpp"

#include <random>
#include <stdexcept>

#include "actors/jars/zip_archive.hpp"
#include "tests/support/paths.hpp"

namespace drover::test {

fs::path make_jar(const fs::path& jar, Contents files, const std::string& manifest) {
  const Scratch tree;
  files["META-INF/MANIFEST.MF"] = "Manifest-Version: 1.0\n" + manifest;
  for (const auto& [name, content] : files) {
    tree.write(name, content);
  }
  fs::create_directories(jar.parent_path());
  zip_folder(tree.path(), jar);
  return jar;
}

Contents compile(const Contents& sources) {
  const Scratch scratch;
  const fs::path classes = scratch / "classes";
  fs::create_directory(classes);
  std::vector<std::string> command{jdk_tool("javac"), "-J-XX:TieredStopAtLevel=1", "-d",
                                   classes.string()};
  for (const auto& [name, source] : sources) {
    command.push_back(scratch.write(name, source).string());
  }
  if (const Outcome outcome = run(command); outcome.status != 0) {
    throw std::runtime_error(outcome.output);
  }
  Contents compiled;
  for (const auto& entry : fs::recursive_directory_iterator(classes)) {
    if (fs::is_regular_file(entry.path())) {
      compiled[entry.path().lexically_relative(classes).string()] = read_file(entry.path());
    }
  }
  return compiled;
}

std::string noise(std::size_t size, unsigned seed) {
  std::mt19937 random(seed);
  std::string bytes(size, '\0');
  for (char& byte : bytes) {
    byte = static_cast<char>(random());
  }
  return bytes;
}

std::string jdk_tool(const std::string& name) {
  Environment environment = current_environment();
  const std::string home = environment["JAVA_HOME"];
  return find_program(name, home.empty() ? environment["PATH"] : home + "/bin").value().string();
}

Outcome run(const std::vector<std::string>& command) {
  const Scratch scratch;
  const File output(scratch / "output", O_WRONLY | O_CREAT | O_APPEND);
  Process process({.arguments = command,
                   .environment = current_environment(),
                   .folder = scratch.path(),
                   .output = output.fd(),
                   .errors = output.fd()});
  return {process.wait(), read_file(output.path())};
}

}  // namespace drover::test
