// The folder of an agent's class-data-sharing archives. Every call blocks, and one at a time may
// run.
//
// KEY/classes lists what a tool has loaded so far, and KEY/SHA256.jsa is the archive made of that.
// A damaged archive can crash a JVM, so each is checked like a blob: by its sum before its first
// use after a restart, and by its time before every use.
#pragma once

#include "actors/blobs/usage.hpp"
#include "actors/jvm/archive_dump.hpp"
#include "actors/jvm/launch.hpp"

namespace drover {

class ArchiveStore {
 public:
  struct Stock {
    std::map<std::string, Usage> usage;  ///< By key.
    std::size_t count = 0;
    std::uint64_t bytes = 0;
  };

  explicit ArchiveStore(fs::path folder) : folder_(std::move(folder)) {}
  /// Takes up what the folder holds.
  void load();

  /// For a step that is about to start.
  LaunchAids aids_for(const ArchiveRecipe& recipe);
  /// A step has listed its classes. True if that makes a new archive due.
  bool learn(const ArchiveRecipe& recipe, const std::vector<std::string>& loaded);

  ArchiveDump::Paths paths_for(const ArchiveRecipe& recipe, const fs::path& view) const;
  void conclude(const ArchiveRecipe& recipe, bool succeeded);
  void evict(const std::string& key);

  Stock stock() const;

 private:
  struct Entry {
    fs::path file;  ///< Empty until the archive is made.
    bool verified = false;
    bool has_failed = false;
    unsigned uses = 0;
    Usage usage;
  };

  static bool is_sound(Entry& entry);

  fs::path folder_;
  std::map<std::string, Entry> entries_;
};

}  // namespace drover
