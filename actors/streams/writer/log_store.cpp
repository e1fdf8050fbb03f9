#include "actors/streams/writer/log_store.hpp"

#include <fmt/format.h>

#include "actors/streams/writer/stream_files.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

/// To forget a folder costs only one more sync.
constexpr std::size_t remembered_folder_limit = 4096;

}  // namespace

LogStore::LogStore(fs::path builds, fs::path staging, std::uint64_t staging_quota, Disk& disk,
                   SlowDiskAids aids, std::shared_ptr<RemoteStreams> remote)
    : disk_(disk),
      builds_(std::move(builds)),
      staging_(std::move(staging)),
      above_builds_(std::make_shared<FolderSync>(disk, fs::absolute(builds_).parent_path())),
      staging_quota_(staging_quota),
      aids_(std::move(aids)),
      remote_(std::move(remote)),
      barrier_([this] { disk_.sync_all(builds_); },
               aids_.barrier_thread != nullptr ? *aids_.barrier_thread : barrier_thread_) {
  // A staging folder that doesn't work must not stop the master: its logs move to `batched`.
  result_of([&] { disk_.remove(staging_); });
}

LogStore::~LogStore() {
  result_of([&] { disk_.remove(staging_); });
}

fs::path LogStore::file_of(const AttemptName& attempt, StreamKind kind) const {
  return builds_ / attempt.job / fmt::format("{}.{}", attempt.stem(), name_of(kind));
}

fs::path LogStore::index_of(const AttemptName& attempt, StreamKind kind) const {
  return StreamFiles(file_of(attempt, kind)).index;
}

std::shared_ptr<RemoteStream> LogStore::remote(const AttemptName& attempt, StreamKind kind) const {
  return remote_ ? remote_->hold(file_of(attempt, kind)) : nullptr;
}

fs::path LogStore::fetch(const AttemptName& attempt, StreamKind kind) const {
  if (const auto stream = remote(attempt, kind)) {
    stream->fetch();
  }
  return file_of(attempt, kind);
}

fs::path LogStore::staged_file_of(const AttemptName& attempt) const {
  return staging_ / fmt::format("{}#{}.log", attempt.job, attempt.stem());
}

void LogStore::remove(const AttemptName& attempt) const {
  for (const StreamKind kind : stream_kinds) {
    remove_stream(attempt, kind);
  }
}

void LogStore::remove_stream(const AttemptName& attempt, StreamKind kind) const {
  for (const fs::path& file : StreamFiles(file_of(attempt, kind)).all()) {
    disk_.remove(file);
  }
}

LogStore::HomeFile LogStore::open_home(const AttemptName& attempt, StreamKind kind) {
  return open_in_job_folder(file_of(attempt, kind));
}

LogStore::HomeFile LogStore::open_in_job_folder(const fs::path& path) {
  const Folder builds = make_folder(builds_, above_builds_);
  const Folder job = make_folder(path.parent_path(), builds.content);
  auto file = disk_.open(path);
  return {std::move(file),
          {builds.entry, job.entry, {job.content, job.content->ticket()}},
          disk_.is_synced_with(builds_, path.parent_path())};
}

std::vector<std::function<void()>> LogStore::syncs_of(const HomeFile& home) {
  DiskFile* file = home.file.get();
  std::vector<Barrier::Task> alone{[file] { file->sync(); }};
  std::vector<Barrier::Task> calls;
  for (const FolderEntry& entry : home.entries) {
    if (!entry.folder->covers(entry.ticket)) {
      // The folder above may be on another file system, which the barrier doesn't reach.
      (entry.folder == above_builds_ ? calls : alone).emplace_back([entry] {
        entry.folder->cover(entry.ticket);
      });
    }
  }
  if (const auto ticket =
          home.is_behind_barrier && aids_.is_slow() ? barrier_.ticket() : std::nullopt) {
    calls.emplace_back([this, file, alone, ticket] {
      barrier_.cover(
          *ticket, [&] { file->check_writes(); },
          [&] {
            for (const auto& call : alone) {
              call();
            }
          });
    });
  } else {
    calls.insert(calls.begin(), alone.begin(), alone.end());
  }
  return calls;
}

void LogStore::sync_summary(const AttemptName& attempt, StreamKind kind) {
  if (const auto stream = remote(attempt, kind)) {
    return stream->upload_summary();
  }
  const HomeFile home = open_in_job_folder(StreamFiles(file_of(attempt, kind)).summary);
  for (const auto& call : syncs_of(home)) {
    call();
  }
}

LogStore::Folder LogStore::make_folder(const fs::path& path,
                                       const std::shared_ptr<FolderSync>& parent) {
  const std::lock_guard lock(mutex_);
  const bool is_new = disk_.make_folder(path);
  if (folders_.size() >= remembered_folder_limit) {
    folders_.clear();
  }
  // One that an earlier master made may never have been synced either.
  Folder& folder = folders_[path.string()];
  if (is_new || !folder.content) {
    folder = {std::make_shared<FolderSync>(disk_, path), {parent, parent->ticket()}};
  }
  return folder;
}

}  // namespace drover
