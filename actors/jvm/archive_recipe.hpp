// What a class-data-sharing archive is made from, and the JVM options that go with one.
//
// A step lists the classes that it loads, and `java -Xshare:dump` later makes an archive of them.
// A JVM that finds its archive unfit runs without it, silently.
#pragma once

#include <optional>

#include "actors/jvm/jvm.hpp"
#include "messages/tool.hpp"

namespace drover {

struct ArchiveRecipe {
  std::string key;  ///< Differs wherever an archive wouldn't fit, and for each main class.
  Jvm jvm;
  ClassPath class_path;
  std::vector<std::string> options;  ///< Those of the step that shape the heap.
  Variables locale;                  ///< It decides how the JVM reads file names.

  /// Such an archive has no class path, and so fits whatever a tool's script gives its JVM.
  bool is_for_tools() const { return class_path.files.empty(); }
};

/// None if an archive can't be made for the step, or could change what the step does or prints.
std::optional<ArchiveRecipe> archive_recipe(const Jvm& jvm, const JavaStep& step,
                                            const Variables& environment);

/// The same for the JVMs that a job's tools start. Blocks, and throws Error if there is no JVM.
std::optional<ArchiveRecipe> archive_recipe(const std::string& job,
                                            const std::vector<ToolVersion>& tools,
                                            const Variables& environment);

/// Either path may be empty. Each JVM writes a log of its own in `class_logs`.
std::vector<std::string> options_for_tools(const Jvm& jvm, const fs::path& archive,
                                           const fs::path& class_logs);
std::vector<std::string> options_to_list_classes(const Jvm& jvm, const fs::path& list);
std::vector<std::string> options_to_use_archive(const Jvm& jvm, const fs::path& archive);

/// The lines of such a list, in the form that -Xshare:dump reads. Empty if there is no file.
std::vector<std::string> read_class_list(const fs::path& list);

/// Whether the list shows that the program installed a security manager. That would deny it the
/// jar behind an archived class, so its archive may hold only the JDK's classes.
bool shows_security_manager(const std::vector<std::string>& classes);

}  // namespace drover
