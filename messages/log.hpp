// The values of the log protocol.
#pragma once

#include <string>

#include "messages/ids.hpp"

namespace drover {

/// What a follower may read now. It reads the file itself; nothing is buffered for it.
struct LogExtent {
  std::string file;  ///< May be gone when it is opened, as a staged log moves home: ask again.
  ByteOffset readable{};
  bool is_final = false;  ///< The log will not grow.
};

}  // namespace drover
