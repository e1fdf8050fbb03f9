// What all of a master's log-writers share: the folders and their syncs, the staging quota, and
// the memory for bytes on their way to a disk. Thread-safe.
#pragma once

#include <functional>
#include <map>

#include "actors/streams/writer/barrier.hpp"
#include "actors/streams/writer/folder_sync.hpp"
#include "actors/streams/writer/log_tail.hpp"
#include "actors/streams/writer/quota.hpp"
#include "actors/streams/writer/remote_streams.hpp"
#include "messages/attempt.hpp"
#include "messages/stream.hpp"

namespace drover {

/// How far past a job's log limit the keeper's own closing lines may go.
constexpr std::uint64_t log_limit_slack = 64 * kibibyte;

/// What stands in for each stream's own syncs, while the disk is slow.
struct SlowDiskAids {
  std::function<bool()> is_slow = [] { return false; };
  /// Promises that the tail is durable before its attempt's result is. False if it won't. Blocks.
  std::function<bool(const LogTail&)> keep_tail = [](const LogTail&) { return false; };
  Executor* barrier_thread = nullptr;  ///< For tests.
};

class LogStore {
 public:
  /// `staging` is this master's alone, and is emptied. Both folders are made when needed. With
  /// `remote`, the files in `builds` are only a cache.
  LogStore(fs::path builds, fs::path staging, std::uint64_t staging_quota, Disk& disk = real_disk(),
           SlowDiskAids aids = {}, std::shared_ptr<RemoteStreams> remote = nullptr);
  ~LogStore();

  /// BUILDS/JOB/STEM.log, STEM.artifacts or STEM.report
  fs::path file_of(const AttemptName& attempt, StreamKind kind = StreamKind::log) const;
  /// BUILDS/JOB/STEM.index, or the other two with .index added
  fs::path index_of(const AttemptName& attempt, StreamKind kind = StreamKind::log) const;
  /// STAGING/JOB#STEM.log
  fs::path staged_file_of(const AttemptName& attempt) const;
  bool is_remote() const { return remote_ != nullptr; }
  /// Null unless streams are kept elsewhere. Blocks.
  std::shared_ptr<RemoteStream> remote(const AttemptName& attempt, StreamKind kind) const;
  /// As file_of(), for a reader: the files are there, if the stream has any. Blocks.
  fs::path fetch(const AttemptName& attempt, StreamKind kind = StreamKind::log) const;
  /// Deletes a finished attempt's files from this disk. Blocks.
  void remove(const AttemptName& attempt) const;
  void remove_stream(const AttemptName& attempt, StreamKind kind) const;

  struct HomeFile {
    std::unique_ptr<DiskFile> file;
    std::vector<FolderEntry> entries;  ///< All that lead to it.
    bool is_behind_barrier = false;
  };
  /// Opens file_of(attempt), and makes it and its folders if need be. Blocks, but never on a sync.
  HomeFile open_home(const AttemptName& attempt, StreamKind kind);
  /// The blocking calls that together make what the file has now durable. They are independent, so
  /// that a slow disk is waited for only once. They must outlive neither the file nor this store.
  std::vector<std::function<void()>> syncs_of(const HomeFile& home);
  /// Makes a stream's summary durable, with its name. Blocks.
  void sync_summary(const AttemptName& attempt, StreamKind kind);

  const SlowDiskAids& aids() const { return aids_; }
  Disk& disk() const { return disk_; }
  Quota& staging_quota() { return staging_quota_; }
  /// What the writers' windows may take between them, beyond the least that each one has.
  /// The other streams have their own, so that they never narrow a log's window.
  Quota& window_quota(StreamKind kind) {
    return kind == StreamKind::log ? log_windows_ : artifact_windows_;
  }

 private:
  struct Folder {
    std::shared_ptr<FolderSync> content;
    FolderEntry entry;
  };
  HomeFile open_in_job_folder(const fs::path& path);
  Folder make_folder(const fs::path& path, const std::shared_ptr<FolderSync>& parent);

  Disk& disk_;
  const fs::path builds_;
  const fs::path staging_;
  const std::shared_ptr<FolderSync> above_builds_;
  Quota staging_quota_;
  Quota log_windows_{32 * mebibyte};
  Quota artifact_windows_{16 * mebibyte};
  std::mutex mutex_;
  std::map<std::string, Folder> folders_;

  const SlowDiskAids aids_;
  const std::shared_ptr<RemoteStreams> remote_;
  Barrier barrier_;
  Pool barrier_thread_{1};
};

}  // namespace drover
