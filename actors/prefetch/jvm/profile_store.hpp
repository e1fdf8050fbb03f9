// What each tool has read in its recent runs. Thread-safe; every call may block.
//
// A profile belongs to a main class and names entries, not bytes, so it outlives a change to a jar.
// Its heading is "drover profile 1\n", and its body has for each entry its name's hash (8 bytes,
// least significant first) and its age (1 byte): the number of runs since the last that read it.
#pragma once

#include <mutex>
#include <vector>

#include "actors/prefetch/profile_folder.hpp"

namespace drover {

/// The 64-bit FNV-1a hash of an entry's name. A collision costs a needless hint, and nothing more.
using EntryHash = std::uint64_t;
EntryHash hash_of_name(std::string_view entry_name);

/// The entries of the latest run in the order of first use, and then what earlier runs add.
using Profile = std::vector<EntryHash>;

class ProfileStore {
 public:
  static constexpr std::size_t entry_limit = 50'000;
  /// An entry is forgotten when so many runs in a row have done without it.
  static constexpr std::uint8_t age_limit = 16;

  explicit ProfileStore(fs::path folder, std::size_t limit = 1000)
      : files_(std::move(folder), "drover profile 1\n", limit) {}

  /// Empty if there is none.
  Profile find(std::string_view main_class);
  void learn(std::string_view main_class, const Profile& run);

  /// Doesn't block.
  std::size_t count() const { return files_.count(); }

 private:
  std::mutex mutex_;
  ProfileFolder files_;
};

}  // namespace drover
