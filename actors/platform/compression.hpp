// zstd for bytes on their way over a link.
#pragma once

#include <string>
#include <string_view>

namespace drover {

std::string compress(std::string_view bytes, int level = 1);

/// Throws if `packed` is damaged or would unpack to more than `limit` bytes.
std::string decompress(std::string_view packed, std::size_t limit);

}  // namespace drover
