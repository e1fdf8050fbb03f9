// Turns JVMs' logs of the classes that they loaded into a list for -Xshare:dump.
//
// A build tool loads nearly all of its classes with loaders of its own. A JVM takes such a class
// from an archive if its bytes and its supertypes are the same, wherever the jar lies. To archive
// one, the list must give its jar and its supertypes, which only the debug log has on Java 17.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "actors/platform/file.hpp"

namespace drover {

class ClassLog {
 public:
  /// Gives the file that will hold a jar's bytes when the archive is made. Empty if none will.
  using Locate = std::function<std::string(std::string_view jar)>;

  explicit ClassLog(Locate locate) : locate_(std::move(locate)) {}

  /// One JVM's `-Xlog:class+load=debug` without decorations. A build can write anything there.
  void add(std::string_view log);
  /// The same JVM's `-XX:DumpLoadedClassList`, of which only the JDK's lambdas are taken.
  void add_lambdas(std::string_view list);
  /// Each name comes once, after its supertypes.
  const std::vector<std::string>& lines() const { return lines_; }

 private:
  struct Listed {
    std::size_t number = 0;
    std::string details;  ///< Empty for a class of the JDK.
  };
  /// By a class's address in one JVM.
  using Numbers = std::map<std::string_view, std::size_t>;

  void add_class(std::string_view heading, std::string_view facts, Numbers& numbers);

  Locate locate_;
  std::map<std::string, Listed> listed_;
  std::set<std::string> lambdas_;
  std::vector<std::string> lines_;
};

/// The lines for the logs that a build's JVMs have left in the folder. Blocks.
std::vector<std::string> read_class_logs(const fs::path& folder, const ClassLog::Locate& locate);

}  // namespace drover
