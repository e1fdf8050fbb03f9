// How a class path's files are named on an agent.
//
// A JVM reads file names by its locale, and without one can open none that isn't ASCII. Every agent
// uses these names, so that none of them finds a jar that another misses.
#pragma once

#include <string>
#include <string_view>

#include "messages/class_path.hpp"

namespace drover {

bool is_ascii(std::string_view text);

/// Respells each part that isn't ASCII, as "zoë.jar" to "zo_~SUM.jar", and keeps the others.
std::string ascii_path(std::string_view path);

ClassPath with_ascii_paths(ClassPath class_path);

}  // namespace drover
