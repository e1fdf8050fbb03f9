#include "actors/jvm/archive_recipe.hpp"

#include <algorithm>
#include <array>

#include "actors/jvm/jvm_options.hpp"
#include "actors/jvm/launcher_protocol.hpp"
#include "actors/jvm/view.hpp"
#include "actors/platform/hash.hpp"

namespace drover {
namespace {

constexpr std::size_t list_limit = 8 * mebibyte;

/// Options that may decide the collector, or the size of pointers and headers.
constexpr auto shaping = std::to_array<std::string_view>(
    {"-Xmx", "-XX:Max", "-XX:+Use", "-XX:-Use", "-XX:+Unlock", "-XX:ObjectAlignment"});

bool is_among(const std::string& option, const auto& prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return option.starts_with(prefix); });
}

std::string key_of(const ArchiveRecipe& recipe, const std::string& main) {
  Sha256 hash;
  for (const auto& texts : {{recipe.jvm.identity, view_name(recipe.class_path), main},
                            recipe.class_path.entries,
                            recipe.options}) {
    for (const std::string& text : texts) {
      hash.add({text.c_str(), text.size() + 1});
    }
  }
  return Digest{hash.finish()}.hex().substr(0, 32);
}

}  // namespace

std::optional<ArchiveRecipe> archive_recipe(const Jvm& jvm, const JavaStep& step,
                                            const Variables& environment) {
  const std::vector<std::string> options = jvm_options(step, environment);
  if (jvm.version < 11 || fast_paths_for(options) != FastPaths::archives ||
      std::ranges::any_of(step.class_path.files, &ClassPathFile::is_folder)) {
    return std::nullopt;
  }
  ArchiveRecipe recipe{.jvm = jvm, .class_path = step.class_path};
  for (const std::string& option : options) {
    if (is_among(option, shaping)) {
      recipe.options.push_back(option);
    }
  }
  for (const char* name : {"LANG", "LC_ALL", "LC_CTYPE"}) {
    if (const auto found = environment.find(name); found != environment.end()) {
      recipe.locale.insert(*found);
    }
  }
  recipe.key = key_of(recipe, step.main);
  return recipe;
}

std::optional<ArchiveRecipe> archive_recipe(const std::string& job,
                                            const std::vector<ToolVersion>& tools,
                                            const Variables& environment) {
  JavaStep step{.main = job};
  bool starts_jvm = false;
  for (const ToolVersion& tool : tools) {
    step.main += " " + tool.listing.hex();
    starts_jvm = starts_jvm || !tool.options_variable.empty();
    const std::vector<std::string> own = tool_options(tool.options_variable, environment);
    step.options.insert(step.options.end(), own.begin(), own.end());
  }
  return starts_jvm ? archive_recipe(find_jvm(step, environment), step, environment) : std::nullopt;
}

std::vector<std::string> options_for_tools(const Jvm& jvm, const fs::path& archive,
                                           const fs::path& class_logs) {
  std::vector<std::string> options;
  if (!archive.empty()) {
    options = options_to_use_archive(jvm, archive);
  } else if (!class_logs.empty()) {
    options = {"-Xlog:class+load=debug:file=" + (class_logs / "%p.log").string() +
               ":none:filecount=1,filesize=32M"};
    if (jvm.version >= 17) {
      options.push_back("-XX:DumpLoadedClassList=" + (class_logs / "%p.list").string());
    }
  }
  if (!options.empty()) {
    options.emplace_back("-XX:+IgnoreUnrecognizedVMOptions");  // A step may turn to Java 8.
  }
  return options;
}

std::vector<std::string> options_to_list_classes(const Jvm& jvm, const fs::path& list) {
  if (list.string().find_first_of("%\"") != std::string::npos) {
    return {};  // The JVM would read these as syntax.
  }
  // The first form also lists lambdas, but older JVMs remark on it on standard output.
  if (jvm.version >= 17) {
    return {"-XX:DumpLoadedClassList=" + list.string()};
  }
  return {"-Xlog:class+load:file=\"" + list.string() + "\":none"};
}

std::vector<std::string> options_to_use_archive(const Jvm& jvm, const fs::path& archive) {
  return {"-XX:SharedArchiveFile=" + archive.string(),
          jvm.version >= 25 ? "-Xlog:cds*=off,aot*=off" : "-Xlog:cds*=off"};
}

std::vector<std::string> read_class_list(const fs::path& list) {
  const auto file = File::open_if_exists(list, O_RDONLY | O_NONBLOCK);  // It may be a pipe.
  return parse_class_list(file ? file->read_at(0, std::min(file->size(), list_limit)) : "");
}

bool shows_security_manager(const std::vector<std::string>& classes) {
  // SecurityManager itself is loaded by every JVM.
  return std::ranges::any_of(classes, [](const std::string& name) {
    return name == "java/lang/System$CallersHolder" || name == "java/lang/SecurityManager$1";
  });
}

}  // namespace drover
