// The keeper's end of a build's spool.
#pragma once

#include <string_view>

#include "actors/platform/file.hpp"
#include "messages/ids.hpp"

namespace drover {

class SpoolWriter {
 public:
  /// Makes the folder. `limit` bounds what the spool holds at any one time.
  SpoolWriter(fs::path folder, std::uint64_t limit);

  /// Appends what fits, and returns its length. That is short, or zero, while the spool is at its
  /// limit or the disk is full: offer the rest again later. Never throws for lack of room.
  std::size_t append(std::string_view bytes);

  /// The length of the whole log so far.
  ByteOffset end() const;
};

/// The length of the log in a spool whose keeper has gone. Zero if there is no spool.
ByteOffset spool_end(const fs::path& folder);

}  // namespace drover
