// All that logs and spools ask of a file system. It is narrow so that a test can stand in for it,
// lose what was not synced, and fail any call. Every call blocks, and throws when it fails.
#pragma once

#include <memory>
#include <vector>

#include "actors/platform/file.hpp"

namespace drover {

class DiskFile {
 public:
  virtual ~DiskFile() = default;

  /// Returns fewer than `count` bytes only at the end of the file.
  virtual std::string read_at(std::uint64_t offset, std::size_t count) = 0;
  /// A write that fails may have been done in part.
  virtual void write_at(std::uint64_t offset, std::string_view bytes) = 0;
  virtual std::uint64_t size() = 0;
  virtual void resize(std::uint64_t size) = 0;
  /// A sync that fails may have dropped whatever was written since the last good one.
  virtual void sync() = 0;
  /// Throws if the disk has dropped any of what was written, of which Disk::sync_all() is silent.
  virtual void check_writes() = 0;
  /// Takes an exclusive lock that lasts until the file is closed. False if another holds it.
  virtual bool try_lock() = 0;
  virtual bool is_deleted() = 0;
};

class Disk {
 public:
  virtual ~Disk() = default;

  /// For reading and writing. Makes the file if it is missing.
  virtual std::unique_ptr<DiskFile> open(const fs::path& file) = 0;
  /// Null if the file is missing.
  virtual std::unique_ptr<DiskFile> open_to_read(const fs::path& file) = 0;
  /// Makes any missing parents too, and syncs nothing. False if the folder was there already.
  virtual bool make_folder(const fs::path& folder) = 0;
  /// For places that all users share, such as /dev/shm: refuses a folder that another has made.
  virtual void make_private_folder(const fs::path& folder) = 0;
  virtual void sync_folder(const fs::path& folder) = 0;
  /// Syncs every file and folder of the file system that holds `folder`.
  virtual void sync_all(const fs::path& folder) = 0;
  /// Whether sync_all(folder) is known to make what is in `other` durable.
  virtual bool is_synced_with(const fs::path& folder, const fs::path& other) = 0;
  /// The names in a folder, in any order. A missing folder has none.
  virtual std::vector<std::string> list(const fs::path& folder) = 0;
  /// Removes a file or a whole folder, if it exists.
  virtual void remove(const fs::path& path) = 0;
  virtual std::uint64_t free_bytes(const fs::path& folder) = 0;
  /// Changes whenever unsynced data may have been lost.
  virtual std::string boot() = 0;
};

Disk& real_disk();

}  // namespace drover
