#include "actors/streams/writer/log_store.hpp"

#include "messages/result.hpp"

namespace drover {
namespace {

/// To forget a folder costs only one more sync.
constexpr std::size_t remembered_folder_limit = 4096;

}  // namespace

LogStore::LogStore(fs::path builds, fs::path staging, std::uint64_t staging_quota, Disk& disk)
    : disk_(disk),
      builds_(std::move(builds)),
      staging_(std::move(staging)),
      above_builds_(std::make_shared<FolderSync>(disk, fs::absolute(builds_).parent_path())),
      staging_quota_(staging_quota) {
  // A staging folder that doesn't work must not stop the master: its logs move to `batched`.
  result_of([&] { disk_.remove(staging_); });
}

LogStore::~LogStore() {
  result_of([&] { disk_.remove(staging_); });
}

fs::path LogStore::file_of(const BuildName& build, StreamKind kind) const {
  const fs::path log = builds_ / build.job / (std::to_string(build.number) + ".log");
  return kind == StreamKind::log ? log : archive_beside(log);
}

fs::path LogStore::index_of(const BuildName& build, StreamKind kind) const {
  return file_of(build).replace_extension(kind == StreamKind::log ? ".index" : ".artifacts.index");
}

fs::path LogStore::staged_file_of(const BuildName& build) const {
  return staging_ / (build.text() + ".log");
}

void LogStore::remove(const BuildName& build) const {
  remove_artifacts(build);
  disk_.remove(index_of(build));
  disk_.remove(file_of(build));
}

void LogStore::remove_artifacts(const BuildName& build) const {
  disk_.remove(contents_beside(file_of(build, StreamKind::artifacts)));
  disk_.remove(index_of(build, StreamKind::artifacts));
  disk_.remove(file_of(build, StreamKind::artifacts));
}

LogStore::HomeFile LogStore::open_home(const BuildName& build, StreamKind kind) {
  const Folder builds = make_folder(builds_, above_builds_);
  const Folder job = make_folder(builds_ / build.job, builds.content);
  auto file = disk_.open(file_of(build, kind));
  return {std::move(file), {builds.entry, job.entry, {job.content, job.content->ticket()}}};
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
