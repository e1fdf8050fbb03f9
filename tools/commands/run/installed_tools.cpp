#include "tools/commands/run/installed_tools.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "actors/platform/process.hpp"
#include "config/jobs/job_file.hpp"
#include "config/rules.hpp"
#include "tools/cli/homes.hpp"
#include "tools/cli/output.hpp"
#include "tools/http/json.hpp"

namespace drover::cli {
namespace {

/// "maven-3.9" gives "mvn", and "node20" gives "node".
std::string program_of(const std::string& tool) {
  const std::string stem =
      boost::to_lower_copy(tool.substr(0, tool.find_first_of("-_.0123456789", 1)));
  const Variables programs{{"maven", "mvn"},     {"jdk", "javac"},      {"openjdk", "javac"},
                           {"temurin", "javac"}, {"java", "javac"},     {"jre", "java"},
                           {"nodejs", "node"},   {"python", "python3"}, {"golang", "go"},
                           {"rust", "rustc"}};
  return programs.contains(stem) ? programs.at(stem) : stem;
}

fs::path installed_program(const std::string& tool) {
  const std::string path = environment_variable("PATH").value_or("");
  for (const std::string& name : {tool, program_of(tool)}) {
    if (const auto program = find_program(name, path)) {
      return fs::canonical(*program);
    }
  }
  throw Error(
      Error::Kind::not_found,
      fmt::format("there is no master to send the tool {0}, and no {1} on this machine's PATH; "
                  "install it, or start a master and `drover tools add {0} DIR`",
                  tool, program_of(tool)));
}

}  // namespace

Job with_installed_tools(Job job) {
  Variables folders;
  std::map<std::string, fs::path> programs;
  for (const std::string& tool : job.all(&Work::tools)) {
    const fs::path& program = programs[tool] = installed_program(tool);
    folders[tool] = program.parent_path().parent_path().string();
    say(fmt::format("there is no master, so {} stands in for the tool {}", program.string(), tool));
  }
  if (const auto mirrors = job.all(&Work::mirrors); !mirrors.empty()) {
    say(fmt::format(
        "there is no master, so this machine's own settings stand in for the mirrors {}",
        fmt::join(mirrors, ", ")));
  }
  for (const auto& [tool, program] : programs) {
    if (program.filename() == "mvn" || program.filename().string().starts_with("java")) {
      job.environment.emplace(program.filename() == "mvn" ? "MAVEN_HOME" : "JAVA_HOME",
                              folders[tool]);
    }
  }
  for (Work* work : job.works_and_defaults()) {
    work->tools.clear();
    work->mirrors.clear();
  }
  std::string definition = write_definition(job);
  for (const auto& [tool, folder] : folders) {
    const std::string quoted = http::json_text(folder);
    boost::replace_all(definition, "${" + tool_variable(tool) + "}",
                       quoted.substr(1, quoted.size() - 2));
  }
  return parse_definition(definition);
}

}  // namespace drover::cli
