#include "actors/master/backup/bucket_backup.hpp"

#include "actors/master/storage/stream_objects.hpp"
#include "actors/master/store/queries.hpp"

namespace drover {
namespace {

constexpr std::size_t streams_at_once = 16;

/// Each file's path in a home, with its objects.
using Streams = std::vector<std::pair<fs::path, std::vector<BucketObject>>>;

void copy(Bucket& bucket, const Streams& streams, const fs::path& scratch, BackupWriter& writer) {
  in_parallel(streams.size(), [&](std::size_t index) {
    StreamObjects(bucket, scratch / streams[index].first, Epoch{})
        .download(streams[index].second, StreamObjects::For::reader);
  });
  for (const auto& stream : streams) {
    for (const fs::path& name : StreamFiles(stream.first).all()) {
      if (const auto file = File::open_if_exists(scratch / name)) {
        writer.add(name.string(), *file);
        fs::remove(file->path());
      }
    }
  }
}

}  // namespace

void copy_finished_attempts(Bucket& bucket, Database& snapshot, const fs::path& scratch,
                            BackupWriter& writer) {
  Streams streams;
  std::string job;
  std::set<std::string> finished;
  std::string token;
  for (bool has_more = true; has_more; has_more = !token.empty()) {
    for (const BucketObject& object : bucket.list_page("builds/", token)) {
      const auto attempt = attempt_in(object.key);
      if (attempt && std::exchange(job, attempt->job) != attempt->job) {
        finished = snapshot.read(store::FinishedFiles{job});
      }
      if (!attempt || !finished.contains(attempt->stem())) {
        continue;
      }
      if (const fs::path file = fs::path(object.key).parent_path();
          streams.empty() || streams.back().first != file) {
        if (streams.size() == streams_at_once) {
          copy(bucket, std::exchange(streams, {}), scratch, writer);
        }
        streams.push_back({file, {}});
      }
      streams.back().second.push_back(object);
    }
  }
  copy(bucket, streams, scratch, writer);
}

}  // namespace drover
