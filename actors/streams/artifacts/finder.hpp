// Finds the files of a workspace that match a job's globs, and opens them. A build controls what is
// there, so nothing outside the workspace is reached and nothing but a regular file is opened.
#pragma once

#include <sys/stat.h>

#include <functional>

#include "actors/streams/artifacts/folder_beneath.hpp"
#include "config/glob.hpp"

namespace drover {

using FileStatus = struct stat;

struct OpenedFile {
  Fd fd;
  FileStatus status{};  ///< When it was opened.

  bool has_changed() const;
};

/// Paths are relative to the workspace. Any of these may throw, which ends the search.
struct FinderPort {
  std::function<void()> breathe;  ///< Called for each entry of a folder.
  std::function<void(const std::string& path)> match;
  std::function<void(const std::string& folder, const std::string& why)> pass_over;
};

class Finder {
 public:
  explicit Finder(const fs::path& workspace) : root_(fs::canonical(workspace)), workspace_(root_) {}

  /// Says whether anything matched. Matches come in no particular order.
  bool search(const std::string& glob, const FinderPort& port) const;
  /// Throws with a clause that says what is wrong with the file.
  OpenedFile open(const std::string& path) const;

  const fs::path& root() const { return root_; }

 private:
  /// `folder` is empty or ends in a slash.
  bool search(const std::string& folder, const Glob& glob, const FinderPort& port) const;
  bool visit(const std::string& folder, const fs::path& entry, const Glob& glob,
             const FinderPort& port) const;
  /// The same place by a path without links.
  std::string resolve(const std::string& path) const;

  fs::path root_;
  FolderBeneath workspace_;
};

}  // namespace drover
