// Where the master keeps a build's artifacts.
#pragma once

#include <cstdint>

#include "actors/platform/file.hpp"

namespace drover {

/// STEM.contents, which exists once the archive has been verified.
inline fs::path contents_beside(fs::path archive) { return archive.replace_extension(".contents"); }

}  // namespace drover
