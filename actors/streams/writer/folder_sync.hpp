// Makes a folder's entries durable with as few syncs as can be: one sync serves every entry that
// was made before it began, whoever asked for it. Thread-safe.
#pragma once

#include <condition_variable>
#include <mutex>

#include "actors/streams/disk.hpp"

namespace drover {

class FolderSync {
 public:
  /// The number of the first sync that will cover an entry.
  enum class Ticket : std::uint64_t {};

  FolderSync(Disk& disk, fs::path folder) : disk_(disk), folder_(std::move(folder)) {}

  /// For the entries that exist now.
  Ticket ticket() const;
  /// Never waits for the disk.
  bool covers(Ticket ticket) const;
  /// Returns once the ticket is covered. Throws if it had to sync, and that failed.
  void cover(Ticket ticket);

 private:
  Disk& disk_;
  const fs::path folder_;
  mutable std::mutex mutex_;
  std::condition_variable ended_;
  std::uint64_t begun_ = 0;
  Ticket covered_{};
  bool is_syncing_ = false;
};

/// A name in a folder, which a power cut may still take away.
struct FolderEntry {
  std::shared_ptr<FolderSync> folder;
  FolderSync::Ticket ticket{};
};

}  // namespace drover
