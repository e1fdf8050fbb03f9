// The client's part of a tool: it lists a folder of this machine.
//
// A link that stays inside the folder remains a link. One that leads out is listed as what it leads
// to, since no agent will have that.
#pragma once

#include <map>

#include "actors/blobs/tool_listing.hpp"
#include "actors/platform/file.hpp"

namespace drover {

struct ScannedTool {
  ToolListing listing;
  std::map<Digest, fs::path> sources;  ///< A file for each blob.
  std::vector<std::string> warnings;   ///< One for each thing that is left out.
};

/// Throws an Error that names the file if one can't be read, or if a limit is passed.
ScannedTool scan_tool(const fs::path& folder);

}  // namespace drover
