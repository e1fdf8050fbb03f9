// Lays a tool out as a folder of hard links to its blobs, or puts right what a build has changed in
// one. What is right already stays untouched, so builds may share the folder.
#pragma once

#include "actors/blobs/tool_listing.hpp"

namespace drover {

/// Where a tool appears, below an agent's cache. It is the same for every build of that version.
fs::path tool_folder_in(const fs::path& cache, const ToolVersion& tool);

/// Blocks. Every blob must be whole and verified in `blobs`. What the listing lacks is deleted if
/// the folder `is_unused`; otherwise a running build may have made it.
void lay_out_tool(const fs::path& folder, const ToolListing& listing, const fs::path& blobs,
                  bool is_unused);

}  // namespace drover
