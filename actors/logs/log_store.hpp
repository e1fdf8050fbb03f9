// What all of a master's log-writers share: the folders, and the staging quota. Thread-safe.
#pragma once

#include "actors/platform/file.hpp"
#include "messages/build.hpp"

namespace drover {

/// How far past a job's log limit the keeper's own closing lines may go.
constexpr std::uint64_t log_limit_slack = 64 * kibibyte;

class LogStore {
 public:
  /// `staging` is this master's alone, and is emptied. Both folders are made when needed.
  LogStore(fs::path builds, fs::path staging, std::uint64_t staging_quota);

  /// BUILDS/JOB/NUMBER.log
  fs::path file_of(const BuildName& build) const;
  /// Deletes a finished build's log and its index. Blocks.
  void remove(const BuildName& build) const;
};

}  // namespace drover
