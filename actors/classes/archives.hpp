// An agent's class-data-sharing archives. It blocks on the disk, so it runs on a strand.
//
// KEY/classes lists what a tool has loaded so far, and KEY/SHA256.jsa is the archive made of that.
// A damaged archive can crash a JVM, so each is checked like a jar: by its sum before its first use
// after a restart, and by its time before every use.
#pragma once

#include <deque>

#include "actors/classes/archive_dump.hpp"
#include "actors/classes/launch.hpp"
#include "actors/classes/usage.hpp"
#include "actors/platform/pool.hpp"

namespace drover {

class Archives {
 public:
  struct Outlets {
    /// Lays out the class path's shared view, if all of its jars are whole.
    std::function<std::optional<fs::path>(const ClassPath&)> view_of;
    std::function<void()> grew;
    std::shared_ptr<Executor> strand;
    Watcher& watcher;
  };

  Archives(fs::path folder, Outlets outlets)
      : folder_(std::move(folder)), outlets_(std::move(outlets)) {}
  /// Takes up what the folder holds.
  void load();

  /// For a step that is about to start.
  LaunchAids aids_for(const ArchiveRecipe& recipe);
  /// A step has listed its classes. A new archive is due if they add enough.
  void learn(const ArchiveRecipe& recipe, const fs::path& list);
  /// Begins an archive that is due, if none is being made and its jars have arrived.
  void make_next();
  void evict(const std::string& key);

  /// The recipe of the archive that is being made, or null.
  const ArchiveRecipe* making() const { return dump_ ? &making_ : nullptr; }
  std::size_t count() const;
  std::map<std::string, Usage> usage() const;

 private:
  struct Entry {
    fs::path file;  ///< Empty until the archive is made.
    bool verified = false;
    bool has_failed = false;
    unsigned uses = 0;
    Usage usage;
  };

  static bool is_sound(Entry& entry);
  void conclude();

  fs::path folder_;
  Outlets outlets_;
  std::map<std::string, Entry> entries_;
  std::deque<ArchiveRecipe> due_;
  ArchiveRecipe making_;
  std::optional<ArchiveDump> dump_;
};

}  // namespace drover
