#include "config/jobs/step_schema.hpp"

#include <fmt/core.h>
#include <fmt/format.h>

#include "config/jobs/value_shapes.hpp"
#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

using namespace shapes;
using enum Presence;

Shape<std::string> argument() { return text(check_argument); }

void check_script_line(const Field& field, const std::string& line) {
  if (line.find('\0') != std::string::npos) {
    field.refuse(R"(a script can't hold a NUL character; printf '\000' writes one)");
  }
}

Shape<ShellStep> shell_step() {
  const auto script = lines(text().checked(check_script_line), limits::document_values);
  return {[read = script.read](const Field& field) { return ShellStep{read(field)}; },
          script.schema, [](const ShellStep& step) { return Json(step.script); }};
}

void check_pattern(const Field& field, const std::string& pattern) {
  if (pattern.empty()) {
    field.refuse(R"(the path is empty; "." is the folder of the job file)");
  }
}

void check_main_class(const Field& field, const std::string& name) {
  // The JVM would take a leading - for an option, and a leading @ for a file of options.
  if (name.empty() || name.starts_with('-') || name.starts_with('@') ||
      name.find(' ') != std::string::npos || !wording::is_printable(name)) {
    field.refuse(wording::quote(name) + " is not a class name, such as org.example.Main");
  }
}

void check_option(const Field& field, const std::string& option) {
  const std::string name = option.substr(0, option.find('='));
  if (name == "-cp" || name == "-classpath" || name == "--class-path" || name == "-jar") {
    field.refuse(name + R"( would override the step; use "classpath" and "main" instead)");
  }
}

Shape<Texts> arguments(const Shape<std::string>& item) {
  return list(item, limits::exec_list_length).checked([](const Field& field, const Texts& all) {
    std::size_t bytes = 0;
    for (const std::string& one : all) {
      bytes += one.size();
    }
    if (bytes > limits::exec_list_bytes) {
      field.refuse(fmt::format("the list has {} bytes in all, and the limit is {}", bytes,
                               describe_size(limits::exec_list_bytes)));
    }
  });
}

Digest read_digest(const Field& field) {
  const auto digest = Digest::from_hex(field.text());
  if (!digest) {
    field.refuse("expected 64 lower-case hexadecimal digits");
  }
  return *digest;
}

Shape<ClassPath> class_path() {
  const Shape<Digest> digest{read_digest, text().schema,
                             [](const Digest& sum) { return Json(sum.hex()); }};
  // clang-format off
  const auto file = object<ClassPathFile>({
      {"path",   &ClassPathFile::path,      text(),    required, ""},
      {"sha256", &ClassPathFile::digest,    digest,    required, ""},
      {"size",   &ClassPathFile::size,      integer<std::uint64_t>(0, limits::size), required, ""},
      {"folder", &ClassPathFile::is_folder, boolean(), optional, ""}});
  const auto link = object<ClassPathLink>({
      {"path",   &ClassPathLink::path,   text(), required, ""},
      {"target", &ClassPathLink::target, text(), required, ""}});
  const auto whole = object<ClassPath>({
      {"entries", &ClassPath::entries, list(text(), limits::class_path_files), required, ""},
      {"files",   &ClassPath::files,   list(file, limits::class_path_files),   required, ""},
      {"links",   &ClassPath::links,   list(link, limits::class_path_files),   required, ""}});
  // clang-format on
  return whole.checked([](const Field& field, const ClassPath& value) {
    field.check([&] { check_class_path(value); });
  });
}

Shape<JavaStep> java_step(JobForm form) {
  const auto patterns = one_or_many(argument().checked(check_pattern), limits::class_path_files)
                            .checked([form](const Field& field, const Texts& all) {
                              if (all.empty() && form == JobForm::file) {
                                field.refuse("name at least one jar, glob or class folder");
                              }
                            });
  // clang-format off
  Keys<JavaStep> keys{
      {"classpath", &JavaStep::patterns, patterns, required,
       "Jars, globs and class folders, relative to this file."},
      {"main", &JavaStep::main, argument().checked(check_main_class), required, "The class to run."},
      {"options", &JavaStep::options, arguments(argument().checked(check_option)), defaulted,
       "Options for the JVM."},
      {"args", &JavaStep::arguments, arguments(argument()), defaulted, "Arguments for the program."},
      {"home", &JavaStep::home, argument(), defaulted, "The JVM's folder on the agent."},
      {"stream", &JavaStep::stream, boolean(), defaulted,
       "False fetches every jar before the JVM starts."}};
  // clang-format on
  keys.emplace_back("resolved", &JavaStep::class_path, class_path(),
                    form == JobForm::file ? optional : required,
                    "The jars by their SHA-256, from `drover jobs export`. Without it, the class "
                    "path is read again.");
  return object(keys);
}

void check_url(const Field& field, const std::string& url) {
  if (url.empty()) {
    field.refuse("name a repository, such as https://example.org/service.git");
  }
}

void check_folder(const Field& field, const std::string& folder) {
  if (folder.starts_with('/') || ("/" + folder + "/").find("/../") != std::string::npos) {
    field.refuse("the folder must be below the workspace, as \"src\" is");
  }
}

void check_server(const Field& field, const GitStep& step) {
  const auto scheme_end = step.url.find("://");
  const auto path =
      scheme_end == std::string::npos ? step.url.find(':') : step.url.find('/', scheme_end + 3);
  if (!step.credentials.empty() && step.url.find("${") < path) {
    field.require("url").refuse(
        "with credentials, spell the server out; a variable could send them anywhere");
  }
}

Shape<GitStep> git_step(JobForm form) {
  // clang-format off
  Keys<GitStep> keys{
      {"url", &GitStep::url, argument().checked(check_url), required, "The repository."},
      {"ref", &GitStep::ref, argument(), defaulted, "A branch, a tag or a commit."},
      {"depth", &GitStep::depth, integer(0), defaulted, "How many commits to fetch. 0 fetches all."},
      {"submodules", &GitStep::submodules, boolean(), defaulted, "Check the submodules out too."},
      {"folder", &GitStep::folder, argument().checked(check_folder), defaulted,
       "Where to check out, below the workspace."},
      {"credentials", &GitStep::credentials, text(), defaulted,
       "The name of the secret that gives access."}};
  // clang-format on
  if (form == JobForm::definition) {
    keys.emplace_back("is_source", &GitStep::is_source, boolean(), optional, "");
    keys.emplace_back("merge_into", &GitStep::merge_into, argument(), optional, "");
  }
  return object(keys).checked(check_server);
}

/// A key that says which kind of step it is.
template <class Kind>
Key<Step> action(std::string_view name, const Shape<Kind>& shape, std::string_view description) {
  return {name, [read = shape.read](const Field& field, Step& step) { step.action = read(field); },
          [write = shape.write](const Step& step) {
            const auto* own = std::get_if<Kind>(&step.action);
            return own != nullptr ? write(*own) : Json();
          },
          shape.schema.with("description", description)};
}

}  // namespace

Shape<Step> step_shape(JobForm form) {
  // clang-format off
  Keys<Step> keys{
    action("sh", shell_step(), "A script, or a list of its lines."),
    action("java", java_step(form), "Runs a class on an agent that needs none of its jars."),
    action("git", git_step(form), "Checks a repository out.")};
  const Keys<Step> others{
    {"name", &Step::name, title("a step's name"), optional, "What logs and results call it."},
    {"folder", &Step::folder, argument().checked(check_folder), optional,
     "Where it runs, below the workspace. It is made if need be."},
    {"env", &Step::environment, variables(), optional, "Variables for this step alone."},
    {"timeout", &Step::timeout, maybe(duration()), optional,
     "A duration, such as 5m, after which it is stopped."}};
  // clang-format on
  std::vector<std::string_view> kinds;
  std::ranges::transform(keys, std::back_inserter(kinds), &Key<Step>::name);
  keys.insert(keys.end(), others.begin(), others.end());
  Shape<Step> shape = object(keys);
  shape.read = [read = shape.read, kinds](const Field& field) {
    const auto count = std::ranges::count_if(kinds, [&](auto kind) { return !!field.find(kind); });
    if (count == 0) {
      read(field);  // It names a key that is misspelt.
    }
    if (count != 1) {
      field.refuse(
          fmt::format(R"(a step has exactly one key of "{}")", fmt::join(kinds, R"(", ")")));
    }
    return read(field);
  };
  shape.schema = shape.schema.with([kinds] {
    Json schema{{"description", "One step."}};
    for (const std::string_view kind : kinds) {
      schema["oneOf"].push_back({{"required", {kind}}});
    }
    return schema;
  });
  return shape;
}

}  // namespace drover
