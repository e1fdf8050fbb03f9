// Gets files of this machine to the master, by their digests.
#pragma once

#include <map>

#include "tools/cli/remote.hpp"

namespace drover::cli {

/// Sends those that the master lacks, and returns their size. No files cost no request.
std::uint64_t upload_blobs(Remote& master, const std::map<Digest, fs::path>& files);

/// A file that lives in memory, and has a path for as long as this does.
class MemoryFile {
 public:
  MemoryFile();

  const File& file() const { return file_; }

 private:
  Fd memory_;
  File file_;
};

}  // namespace drover::cli
