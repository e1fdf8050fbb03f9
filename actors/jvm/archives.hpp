// Decides when an agent makes a class-data-sharing archive: one at a time, once its jars are whole.
// It never blocks. The files are an ArchiveStore's, which only `disk` touches.
#pragma once

#include <deque>

#include "actors/blobs/blob_cache.hpp"
#include "actors/jvm/archive_store.hpp"

namespace drover {

class Archives {
 public:
  struct Outlets {
    std::function<void()> grew;
    const BlobCache& blobs;
    Worker& disk;
    Executor& blob_work;
    Turn turn;
    PipeWatcher& watcher;
  };

  Archives(const fs::path& folder, fs::path shared_views, Outlets outlets);
  ~Archives();

  /// Call what it returns on `disk`, for a step that is about to start.
  std::function<LaunchAids()> aids_for(const ArchiveRecipe& recipe) const;
  /// Runs `read_list` on `disk`, and `then` when that is done.
  void learn(const ArchiveRecipe& recipe, std::function<std::vector<std::string>()> read_list,
             std::function<void()> then);
  /// Begins an archive that is due, if none is being made and its jars have arrived.
  void make_next();
  void evict(const std::string& key);

  /// The recipe of the archive that is being made, or null.
  const ArchiveRecipe* making() const { return making_ ? &*making_ : nullptr; }
  const ArchiveStore::Stock& stock() const { return stock_; }

 private:
  void make(const std::vector<JarState>& jars);
  void conclude();
  void take_stock();

  fs::path shared_views_;
  Outlets outlets_;
  std::shared_ptr<ArchiveStore> store_;
  ArchiveStore::Stock stock_;
  std::deque<ArchiveRecipe> due_;
  std::optional<ArchiveRecipe> making_;
  std::shared_ptr<std::optional<ArchiveDump>> dump_ =
      std::make_shared<std::optional<ArchiveDump>>();
};

}  // namespace drover
