// What each tool has read in its recent runs. Thread-safe; every call may block.
//
// A profile belongs to a main class and names entries, not bytes, so it outlives a change to a jar.
// Each is one file, named by the SHA-256 sum of the main class's name:
//
//     "drover profile 1\n"
//     for each entry: its name's hash (8 bytes, least significant first), and its age (1 byte)
//     the SHA-256 sum of all that (32 bytes)
//
// An entry's age is the number of runs since the last one that read it. Files are not synced: one
// that is damaged or of another version is dropped, and the next run teaches it again.
#pragma once

#include <atomic>
#include <mutex>
#include <vector>

#include "actors/platform/file.hpp"

namespace drover {

/// The 64-bit FNV-1a hash of an entry's name. A collision costs a needless hint, and nothing more.
using NameHash = std::uint64_t;
NameHash hash_of_name(std::string_view entry_name);

/// The entries of the latest run in the order of first use, and then what earlier runs add.
using Profile = std::vector<NameHash>;

class ProfileStore {
 public:
  static constexpr std::size_t entry_limit = 50'000;
  /// An entry is forgotten when so many runs in a row have done without it.
  static constexpr std::uint8_t age_limit = 16;

  /// Past `limit` profiles, the one that has gone longest without a run is dropped.
  explicit ProfileStore(fs::path folder, std::size_t limit = 1000);

  /// Empty if there is none.
  Profile find(std::string_view main_class);
  void learn(std::string_view main_class, const Profile& run);

  /// Doesn't block.
  std::size_t count() const { return count_; }

 private:
  struct Entry {
    NameHash name = 0;
    std::uint8_t age = 0;
  };

  fs::path path_of(std::string_view main_class) const;
  std::vector<Entry> load(const fs::path& path);
  /// Makes `room` for new profiles.
  void trim(std::size_t room);

  fs::path folder_;
  std::size_t limit_;
  std::mutex mutex_;
  std::atomic<std::size_t> count_ = 0;
};

}  // namespace drover
