// Paths in a Maven repository, as builds ask for them and mirrors keep them.
#pragma once

#include <string_view>

namespace drover {

/// Whether it leads to a file below the repository's root, and holds only printable ASCII.
bool is_repository_path(std::string_view path);

/// Whether the file may be replaced: metadata, and a snapshot without a time in its name.
bool may_change(std::string_view path);

}  // namespace drover
