// One run of `java -Xshare:dump`, on what time the builds leave over. It ends with its owner.
#pragma once

#include "actors/jvm/archive_recipe.hpp"
#include "actors/platform/pipe_watcher.hpp"
#include "actors/platform/process.hpp"

namespace drover {

class ArchiveDump {
 public:
  struct Paths {
    fs::path view;
    fs::path classes;
    fs::path archive;
  };

  /// `ended` is called on the watcher's thread.
  ArchiveDump(const ArchiveRecipe& recipe, const Paths& paths, PipeWatcher& watcher,
              std::function<void()> ended);

  /// Call once it has ended.
  bool succeeded() { return process_->wait() == 0; }

 private:
  std::optional<Process> process_;
  PipeWatcher::Watch output_;
};

}  // namespace drover
