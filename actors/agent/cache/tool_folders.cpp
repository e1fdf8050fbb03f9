#include "actors/agent/cache/tool_folders.hpp"

#include <algorithm>

#include "actors/platform/trees.hpp"

namespace drover {

/// Versions that share all their blobs would otherwise never go.
constexpr std::size_t folder_limit = 128;

ToolFolders::ToolFolders(const fs::path& root, Worker& disk) : root_(root), disk_(disk) {
  disk_.run([root] { return std::vector<fs::path>(fs::directory_iterator(root), {}); },
            [this](const Result<std::vector<fs::path>>& found) {
              for (const fs::path& folder : found ? found.value() : std::vector<fs::path>()) {
                if (!is_set_aside(folder)) {
                  folders_[folder];
                }
              }
            });
}

bool ToolFolders::use(const fs::path& folder, AttemptId attempt, std::set<Digest> blobs) {
  Folder& used = folders_[folder];
  used.blobs.merge(blobs);
  used.users.insert(attempt);
  used.last_use = ++uses_;
  return used.users.size() == 1;
}

void ToolFolders::release(AttemptId attempt) {
  std::multimap<std::uint64_t, fs::path> unused;
  for (auto& [path, folder] : folders_) {
    folder.users.erase(attempt);
    if (folder.users.empty()) {
      unused.emplace(folder.last_use, path);
    }
  }
  while (unused.size() > folder_limit) {
    remove(unused.extract(unused.begin()).mapped());
  }
}

void ToolFolders::note_evictions(const std::set<Digest>& evicted) {
  std::vector<fs::path> gone;
  for (const auto& [path, folder] : folders_) {
    const auto has = [&blobs = folder.blobs](const Digest& digest) {
      return blobs.empty() || blobs.contains(digest);
    };
    if (folder.users.empty() && std::ranges::any_of(evicted, has)) {
      gone.push_back(path);
    }
  }
  std::ranges::for_each(gone, std::bind_front(&ToolFolders::remove, this));
}

void ToolFolders::remove(const fs::path& folder) {
  disk_.run([folder] { discard_tree(folder); });
  folders_.erase(folder);
}

}  // namespace drover
