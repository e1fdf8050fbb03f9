// A tool whose class path holds every kind of jar, and whose main class prints what it sees of
// them.
#pragma once

#include "tests/support/jars.hpp"
#include "tests/support/machine.hpp"

namespace drover::test {

class ProbeTool {
 public:
  ProbeTool();

  /// With the folder of classes, or with jars alone, which an archive can hold.
  Words class_path(bool with_folder) const;

  /// A manifest names two jars by absolute paths. On the submitter's machine one of them is there.
  void become_submitter() const;
  /// On the agent's both are, with other content.
  void become_agent() const;

 private:
  void compile_classes() const;
  /// The class files whose names start with `prefix`.
  Contents classes(const std::string& prefix) const;
  fs::path jar(const std::string& name, Contents files, const std::string& manifest = "") const;
  void sign(const fs::path& jar) const;

  Scratch scratch_;
  fs::path folder_ = fs::canonical(scratch_.path()) / "the tool";
};

}  // namespace drover::test
