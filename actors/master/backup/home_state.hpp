// What a backup needs to know and to hold still in a home whose master may be running.
#pragma once

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <optional>

#include "actors/platform/file.hpp"

namespace drover {

/// Backups share this lock, and retention deletes only while it has it alone.
inline File history_lock(const fs::path& home) { return {home / "authority.pem", O_RDONLY}; }

/// While it is held, retention isn't between deleting a build's files and its record.
inline File hold_history(const fs::path& home) {
  File history = history_lock(home);
  if (::flock(history.fd(), LOCK_SH) != 0) {
    throw_errno("cannot lock " + history.path().string());
  }
  return history;
}

/// Changes whenever a master runs in the home. Nothing while one does.
inline std::optional<std::string> resting_state(const fs::path& home) {
  if (!File(home, O_RDONLY | O_DIRECTORY).try_lock()) {
    return std::nullopt;
  }
  struct stat store {};
  struct stat journal {};
  ::stat((home / "state.db").c_str(), &store);
  ::stat((home / "state.db-wal").c_str(), &journal);
  return fmt::format("{}.{} {}", store.st_mtim.tv_sec, store.st_mtim.tv_nsec, journal.st_size);
}

/// In the backup of a stopped master: its resting state, a line feed, and its home's path.
constexpr auto stopped_file = "stopped";

}  // namespace drover
