// Tools and mirrors, as operators add them and as builds name them.
#pragma once

#include <string>

#include "messages/job.hpp"
#include "messages/team.hpp"

namespace drover {

/// One version of a tool. It never changes.
struct ToolVersion {
  std::string name;
  Digest listing;  ///< The blob that lists its files; see actors/blobs/tool_listing.hpp.
  std::uint64_t listing_size = 0;
  Variables homes;  ///< For JAVA_HOME and its like, a folder below the tool's own.
  /// Where its start script takes options for its JVM from. Empty if it starts none.
  std::string options_variable;

  bool operator==(const ToolVersion&) const = default;
  DROVER_WIRE(ToolVersion, name, listing, listing_size, homes, options_variable)
};

struct ToolRecord {
  ToolVersion current;
  std::uint64_t version = 1;  ///< Counts the changes to its files.
  std::uint64_t files = 0;
  std::uint64_t bytes = 0;
  Timestamp added_at;
};

struct MirrorRecord {
  std::string name;
  std::string url;
  std::string credentials;  ///< The name of a secret, or empty.
  Timestamp added_at;
  Teams teams;  ///< Those whose jobs may use it, besides the jobs that have no team.
};

}  // namespace drover
