// The files of tools/web/page, which embed.cmake puts into the program.
#pragma once

#include <map>
#include <string_view>

namespace drover::web {

using PageFiles = std::map<std::string_view, std::string_view>;

/// Each file's bytes, by its name.
PageFiles page_files();

}  // namespace drover::web
