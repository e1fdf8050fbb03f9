// The folder in which a master or an agent keeps all it has.
#pragma once

#include <string>

#include "actors/platform/file.hpp"

namespace drover {

/// Holds a home for one process, until it ends.
class Home {
 public:
  /// Makes the folder if need be. `owner` is "master" or "agent". Throws an Error, and changes
  /// nothing, if the home is in use, is the other kind's, or has a format later than both `format`,
  /// which a new one gets, and `newest`.
  Home(const fs::path& folder, const std::string& owner, int format, int newest = 0);

  /// Absolute, and without links.
  const fs::path& path() const { return path_; }
  fs::path operator/(const char* name) const { return path_ / name; }

 private:
  fs::path path_;
  File lock_;
};

}  // namespace drover
