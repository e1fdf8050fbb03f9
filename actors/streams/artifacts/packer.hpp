// Finds a workspace's artifacts and writes them as an archive, a block at a time.
#pragma once

#include <functional>
#include <vector>

#include "actors/platform/file.hpp"

namespace drover {

/// Either of the first two may throw, which ends the packing.
struct PackerPort {
  std::function<void(std::string_view bytes)> write;
  std::function<void()> breathe;  ///< Called often while there is nothing to write yet.
  std::function<void(const std::string& line)> say;
};

/// Writes nothing if no file matches. A file that can't be taken is left out with a line that says
/// why. Throws Error if the files pass a limit.
void pack_artifacts(const fs::path& workspace, const std::vector<std::string>& globs,
                    const PackerPort& port);

}  // namespace drover
