// The list of a tool's files. It travels as a blob, whose digest names that version of the tool.
//
//     "drover tool 1\n", and then these records, each field of which ends in a zero byte:
//     "folder" PATH MODE
//     "file"   PATH MODE SIZE SHA256
//     "link"   PATH TARGET
//
// Modes are octal. A folder comes before what it holds. A link's target is another path of the
// listing, or empty for the tool's own folder, so no link leads out.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "actors/platform/file.hpp"
#include "messages/tool.hpp"

namespace drover {

struct ToolEntry {
  enum class Kind : std::uint8_t { folder, file, link };

  Kind kind = Kind::file;
  std::string path;
  std::uint32_t mode = 0;
  std::uint64_t size = 0;
  Digest digest;
  std::string target;

  /// An empty file needs none.
  bool has_blob() const { return size > 0; }
  bool operator==(const ToolEntry&) const = default;
};

using ToolListing = std::vector<ToolEntry>;

std::string write_listing(const ToolListing& listing);
/// Throws Error unless it can be laid out below one folder, without leaving it or writing twice.
ToolListing parse_listing(std::string_view text);

/// Each blob of the tool with its size, the listing's first. Empty if the store's folder has no
/// sound listing.
using ToolBlobs = std::vector<std::pair<Digest, std::uint64_t>>;
ToolBlobs blobs_of(const ToolVersion& tool, const fs::path& store_folder);

/// Tells from its files what the tool is to a build: a JDK, Maven, or another that starts a JVM.
ToolRecord describe_tool(const std::string& name, std::string_view listing_text);

}  // namespace drover
