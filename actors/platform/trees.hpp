// Getting rid of trees that builds have made, which may hold anything. Every call blocks.
//
// No deletion crosses a mount point. That goes for remove_tree() too, which is defined here.
#pragma once

#include <vector>

#include "actors/platform/file.hpp"

namespace drover {

struct SetAside {
  fs::path path;
  std::string why;
};

/// Removes the tree, or else renames what is left of it within its folder, so that its name is free
/// either way. Throws if it can do neither.
std::optional<SetAside> discard_tree(const fs::path& root);

bool is_set_aside(const fs::path& path);
/// Empty if the folder can't be read.
std::vector<fs::path> set_aside_in(const fs::path& folder);

/// Whether it can't even be renamed: it is a mount point, or immutable.
bool is_pinned(const fs::path& path);

}  // namespace drover
