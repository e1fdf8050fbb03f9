// The folders and the program that tests use.
#pragma once

#include "actors/platform/file.hpp"

namespace drover::test {

fs::path source_folder();
fs::path build_folder();
fs::path drover_program();

/// An empty folder that goes when the test does.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const fs::path& path() const { return path_; }
  fs::path operator/(const fs::path& name) const { return path_ / name; }
  /// Writes a file, with any folders above it, and returns its path.
  fs::path write(const fs::path& name, std::string_view content) const;

 private:
  fs::path path_;
};

}  // namespace drover::test
