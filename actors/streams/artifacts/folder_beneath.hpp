// A folder whose content others control. Paths are opened a segment at a time and never through a
// link, so whatever changes meanwhile, nothing outside it is reached.
#pragma once

#include "actors/platform/file.hpp"

namespace drover {

class FolderBeneath {
 public:
  /// The root itself may be reached through links.
  explicit FolderBeneath(const fs::path& root) : root_(root, O_PATH | O_DIRECTORY) {}

  /// `replace` also makes a folder where a file or a link is.
  enum class Missing : std::uint8_t { refuse, create, replace };
  /// The folder that holds `path`, for the *at calls. Throws unless is_artifact_path(path).
  Fd parent_of(const std::string& path, Missing missing) const;

 private:
  File root_;
};

}  // namespace drover
