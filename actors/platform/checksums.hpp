// The checksums that Maven repositories keep beside their files, from OpenSSL.
#pragma once

#include <array>
#include <string>

#include "actors/platform/file.hpp"

namespace drover {

/// Each is also the ending of a checksum's file.
inline constexpr std::array checksum_kinds{"sha1", "md5", "sha256", "sha512"};

/// In lower-case hexadecimal digits. Reads the file in flat memory.
std::string checksum_of(const File& file, const char* kind);

}  // namespace drover
