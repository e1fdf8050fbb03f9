// The end of a finished log, as it is handed to the store in place of a last sync.
#pragma once

#include <string>

#include "messages/attempt.hpp"

namespace drover {

struct LogTail {
  /// Past this, to write the bytes twice costs more than to sync them.
  static constexpr std::uint64_t limit = 256 * kibibyte;

  AttemptName attempt;
  ByteOffset from{};   ///< The file is synced up to here.
  ByteOffset size{};   ///< Of the whole log.
  std::string packed;  ///< With zstd.
};

}  // namespace drover
