// What the parts of the class cache share. It outlives all that belongs to a build.
#pragma once

#include "actors/agent/cache/tool_folders.hpp"
#include "actors/jvm/archives.hpp"

namespace drover {

struct CacheContext {
  std::function<void(FromCache)> send;
  Turn turn;
  std::function<void(Duration, std::function<void()>)> after;
  PipeWatcher& watcher;
  Worker& disk;  ///< Every change to the cache's files goes through it, in order.
  BlobCache& blobs;
  Archives& archives;
  ToolFolders& tool_folders;
  std::uint64_t limit = 0;

  /// An archive that pushed its own jars out of the cache, or itself, would be made for nothing.
  bool has_room_for_archive(std::uint64_t jar_bytes) const {
    return jar_bytes + 64 * mebibyte <= limit;
  }
};

}  // namespace drover
