// The client's part: finds on this machine what `java -cp` would find for a class path.
//
// A class folder is packed into a zip file. A jar whose manifest has absolute Class-Path entries is
// replaced by a copy in which they are relative, so that they can't lead to an agent's own files.
// Entries that aren't ASCII get the names of ascii_path.hpp in the same way.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "actors/platform/file.hpp"
#include "messages/class_path.hpp"

namespace drover {

class ClassPathResolver {
 public:
  ClassPathResolver() = default;
  ClassPathResolver(const ClassPathResolver&) = delete;
  ClassPathResolver& operator=(const ClassPathResolver&) = delete;
  ~ClassPathResolver();

  /// `patterns` are jars, globs or class folders, relative to `base`. Throws an Error that names
  /// the pattern if it matches nothing, or the file if that is unusable.
  ClassPath resolve(const std::vector<std::string>& patterns, const fs::path& base);

  /// The file to upload for a digest that resolve() has given. Valid while this object lives.
  fs::path source_of(const Digest& digest) const;

 private:
  class Search;

  fs::path new_scratch_file();

  std::map<Digest, fs::path> sources_;
  fs::path scratch_;  ///< Made on first use.
};

}  // namespace drover
