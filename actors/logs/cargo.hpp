// What a spool, a shipper and a writer carry. To them, a build's packed artifacts are one more log.
#pragma once

#include <cstdint>

#include "actors/platform/file.hpp"

namespace drover {

enum class Cargo : std::uint8_t { log, artifacts };

/// NUMBER.artifacts, which actors/artifacts/format.hpp describes.
inline fs::path archive_beside(fs::path log) { return log.replace_extension(".artifacts"); }

/// NUMBER.contents, which exists once the archive has been verified.
inline fs::path contents_beside(fs::path archive) { return archive.replace_extension(".contents"); }

}  // namespace drover
