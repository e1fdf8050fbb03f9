#include "actors/blobs/repository_path.hpp"

#include <algorithm>
#include <string>

#include "actors/platform/file.hpp"
#include "config/limits.hpp"

namespace drover {

bool is_repository_path(std::string_view path) {
  // Some servers take a backslash for a slash, or drop what follows a semicolon.
  const auto is_plain = [](char letter) {
    return letter >= ' ' && letter <= '~' && letter != '\\' && letter != ';';
  };
  return path.size() <= limits::mirror_path_bytes && std::ranges::all_of(path, is_plain) &&
         is_plain_path(path);
}

bool may_change(std::string_view path) {
  const std::string_view name = path.substr(path.rfind('/') + 1);
  // What lies at the root or in its .meta folder describes the whole repository.
  return name.starts_with("maven-metadata") || name.find("SNAPSHOT") != name.npos || name == path ||
         path.starts_with('.');
}

}  // namespace drover
