// The folders of the tools on an agent. Their links keep blobs on the disk, so a folder goes with
// the first of its blobs that is evicted. It never blocks.
#pragma once

#include <map>
#include <set>

#include "actors/node/worker.hpp"
#include "actors/platform/file.hpp"
#include "messages/ids.hpp"

namespace drover {

class ToolFolders {
 public:
  ToolFolders(const fs::path& root, Worker& disk);

  /// Returns whether no other attempt uses it. `blobs` is empty while they aren't known.
  bool use(const fs::path& folder, AttemptId attempt, std::set<Digest> blobs = {});
  void release(AttemptId attempt);
  void note_evictions(const std::set<Digest>& evicted);

  const fs::path& root() const { return root_; }
  std::size_t count() const { return folders_.size(); }

 private:
  struct Folder {
    std::set<Digest> blobs;  ///< Empty for one that an earlier agent has left: it may have any.
    std::set<AttemptId> users;
    std::uint64_t last_use = 0;
  };

  void remove(const fs::path& folder);

  fs::path root_;
  Worker& disk_;
  std::map<fs::path, Folder> folders_;
  std::uint64_t uses_ = 0;
};

}  // namespace drover
