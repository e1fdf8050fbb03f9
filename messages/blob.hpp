// A blob on the master's disk, as those who have it hand it to those who send it.
#pragma once

#include <memory>
#include <string>

#include "messages/ids.hpp"

namespace drover {

struct Blob {
  Digest digest;
  std::uint64_t size = 0;
  std::string file;
};

/// Its sum was right when it was handed out.
using BlobRef = std::shared_ptr<const Blob>;

}  // namespace drover
