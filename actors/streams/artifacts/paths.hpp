// Where the master keeps a build's artifacts.
#pragma once

#include <cstdint>

#include "actors/platform/file.hpp"

namespace drover {

/// NUMBER.artifacts, which actors/streams/artifacts/format.hpp describes.
inline fs::path archive_beside(fs::path log) { return log.replace_extension(".artifacts"); }

/// NUMBER.contents, which exists once the archive has been verified.
inline fs::path contents_beside(fs::path archive) { return archive.replace_extension(".contents"); }

}  // namespace drover
