// The client's part: finds on this machine what `java -cp` would find for a class path.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "actors/platform/file.hpp"
#include "messages/class_path.hpp"

namespace drover {

class ClassPathResolver {
 public:
  /// `patterns` are jars, globs or class folders, relative to `base`. Throws an Error that names
  /// the pattern if it matches nothing, or the file if that is unusable.
  ClassPath resolve(const std::vector<std::string>& patterns, const fs::path& base);

  /// The file to upload for a digest that resolve() has given. Valid while this object lives.
  fs::path source_of(const Digest& digest) const;
};

}  // namespace drover
