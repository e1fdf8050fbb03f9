#include "config/step_schema.hpp"

#include <fmt/core.h>

#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

using document::Field;

/// A list, or one value in place of a list of one.
std::vector<Field> one_or_many(const Field& field, std::size_t most) {
  return field.is_list() ? field.items(most) : std::vector{field};
}

ShellStep read_shell(const Field& field) {
  ShellStep step;
  std::string_view separator;
  for (const Field& line : one_or_many(field, limits::document_values)) {
    if (line.text().find('\0') != std::string::npos) {
      line.refuse(R"(a script can't hold a NUL character; printf '\000' writes one)");
    }
    step.script.append(separator).append(line.text());
    separator = "\n";
  }
  return step;
}

std::string read_argument(const Field& field) {
  const std::string& argument = field.text();
  field.check([&] { check_argument(argument); });
  return argument;
}

std::string read_option(const Field& field) {
  std::string option = read_argument(field);
  const std::string name = option.substr(0, option.find('='));
  if (name == "-cp" || name == "-classpath" || name == "--class-path" || name == "-jar") {
    field.refuse(name + R"( would override the step; use "classpath" and "main" instead)");
  }
  return option;
}

std::vector<std::string> read_arguments(const Field& field, std::string (*read)(const Field&)) {
  std::vector<std::string> arguments;
  std::size_t bytes = 0;
  for (const Field& item : field.items(limits::exec_list_length)) {
    bytes += arguments.emplace_back(read(item)).size();
  }
  if (bytes > limits::exec_list_bytes) {
    field.refuse(fmt::format("the list has {} bytes in all, and the limit is {}", bytes,
                             describe_size(limits::exec_list_bytes)));
  }
  return arguments;
}

std::vector<std::string> read_patterns(const Field& field) {
  std::vector<std::string> patterns;
  for (const Field& item : one_or_many(field, limits::class_path_files)) {
    if (patterns.emplace_back(read_argument(item)).empty()) {
      item.refuse(R"(the path is empty; "." is the folder of the job file)");
    }
  }
  return patterns;
}

std::string read_main_class(const Field& field) {
  std::string name = read_argument(field);
  // The JVM would take a leading - for an option, and a leading @ for a file of options.
  if (name.empty() || name.starts_with('-') || name.starts_with('@') ||
      name.find(' ') != std::string::npos || !wording::is_printable(name)) {
    field.refuse(wording::quote(name) + " is not a class name, such as org.example.Main");
  }
  return name;
}

ClassPathFile read_class_path_file(const Field& field) {
  field.allow_keys({"path", "sha256", "size", "folder"});
  const Field sum = field.require("sha256");
  const auto digest = Digest::from_hex(sum.text());
  if (!digest) {
    sum.refuse("expected 64 lower-case hexadecimal digits");
  }
  const auto folder = field.find("folder");
  return {.path = field.require("path").text(),
          .digest = *digest,
          .size = static_cast<std::uint64_t>(field.require("size").integer(0, limits::size)),
          .is_folder = folder && folder->boolean()};
}

ClassPath read_class_path(const Field& field) {
  field.allow_keys({"entries", "files", "links"});
  ClassPath class_path;
  for (const Field& entry : field.require("entries").items(limits::class_path_files)) {
    class_path.entries.push_back(entry.text());
  }
  for (const Field& file : field.require("files").items(limits::class_path_files)) {
    class_path.files.push_back(read_class_path_file(file));
  }
  for (const Field& link : field.require("links").items(limits::class_path_files)) {
    link.allow_keys({"path", "target"});
    class_path.links.push_back({link.require("path").text(), link.require("target").text()});
  }
  field.check([&] { check_class_path(class_path); });
  return class_path;
}

JavaStep read_java(const Field& field, JobForm form) {
  std::vector<std::string_view> keys{"classpath", "main", "options", "args", "home", "stream"};
  if (form == JobForm::definition) {
    keys.emplace_back("resolved");
  }
  field.allow_keys(keys);

  JavaStep step;
  const Field patterns = field.require("classpath");
  step.patterns = read_patterns(patterns);
  if (form == JobForm::definition) {
    step.class_path = read_class_path(field.require("resolved"));
  } else if (step.patterns.empty()) {
    patterns.refuse("name at least one jar, glob or class folder");
  }
  step.main = read_main_class(field.require("main"));
  if (const auto options = field.find("options")) {
    step.options = read_arguments(*options, read_option);
  }
  if (const auto arguments = field.find("args")) {
    step.arguments = read_arguments(*arguments, read_argument);
  }
  if (const auto home = field.find("home")) {
    step.home = read_argument(*home);
  }
  if (const auto stream = field.find("stream")) {
    step.stream = stream->boolean();
  }
  return step;
}

std::string read_folder(const Field& field) {
  const std::string folder = read_argument(field);
  if (folder.starts_with('/') || ("/" + folder + "/").find("/../") != std::string::npos) {
    field.refuse("the folder must be below the workspace, as \"src\" is");
  }
  return folder;
}

GitStep read_git(const Field& field) {
  field.allow_keys({"url", "ref", "depth", "submodules", "folder", "credentials"});
  const Field url = field.require("url");
  GitStep step{.url = read_argument(url)};
  if (step.url.empty()) {
    url.refuse("name a repository, such as https://example.org/service.git");
  }
  if (const auto ref = field.find("ref")) {
    step.ref = read_argument(*ref);
  }
  if (const auto depth = field.find("depth")) {
    step.depth = static_cast<std::uint32_t>(depth->integer(0, INT32_MAX));
  }
  if (const auto submodules = field.find("submodules")) {
    step.submodules = submodules->boolean();
  }
  if (const auto folder = field.find("folder")) {
    step.folder = read_folder(*folder);
  }
  if (const auto credentials = field.find("credentials")) {
    step.credentials = credentials->text();
  }
  const auto scheme_end = step.url.find("://");
  const auto path =
      scheme_end == std::string::npos ? step.url.find(':') : step.url.find('/', scheme_end + 3);
  if (!step.credentials.empty() && step.url.find("${") < path) {
    url.refuse("with credentials, spell the server out; a variable could send them anywhere");
  }
  return step;
}

}  // namespace

Step read_step(const Field& field, JobForm form) {
  field.allow_keys({"sh", "java", "git"});
  const std::vector<Field> members = field.members();
  if (members.size() != 1) {
    field.refuse(R"(a step has exactly one key: "sh", "java" or "git")");
  }
  const Field& step = members.front();
  if (step.key() == "sh") {
    return read_shell(step);
  }
  return step.key() == "git" ? Step(read_git(step)) : Step(read_java(step, form));
}

}  // namespace drover
