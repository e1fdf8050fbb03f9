// What a mirror is asked. mirror_actors.hpp has the interfaces.
#pragma once

#include "messages/blob.hpp"

namespace drover {

struct FindFile {
  enum class Need : std::uint8_t {
    now,     ///< A build waits for it.
    soon,    ///< A guess, which yields to the former and isn't tried twice.
    cached,  ///< Upstream isn't asked.
  };

  std::string path;
  Need need = Need::now;
  /// When the build began. What was missing before then is looked for again.
  std::chrono::steady_clock::time_point since;
  bool is_doubted = false;  ///< An agent has dropped its copy, so check the sum again.
};

struct FoundFile {
  BlobRef blob;  ///< Null if there is no such file.
};

}  // namespace drover
