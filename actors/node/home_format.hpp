// A home's `format` file, which says whose home it is and in which version: "drover master 1".
#pragma once

#include <string>

#include "actors/platform/file.hpp"

namespace drover {

void write_home_format(const fs::path& home, const std::string& owner, int format);
/// Throws Error if the home is another owner's, or has a format later than `format`.
void check_home_format(const fs::path& home, const std::string& owner, int format);

}  // namespace drover
