#include "actors/master/storage/bucket_move.hpp"

#include <fmt/core.h>

#include "actors/master/master_home.hpp"
#include "actors/master/storage/blob_copies.hpp"
#include "actors/master/storage/label.hpp"
#include "actors/master/storage/stream_objects.hpp"
#include "messages/stream.hpp"

namespace drover {
namespace {

std::vector<fs::path> streams_in(const fs::path& builds) {
  std::vector<fs::path> files;
  fs::create_directories(builds);
  for (const fs::path& job : fs::directory_iterator(builds)) {
    for (const fs::path& file :
         fs::is_directory(job) ? fs::directory_iterator(job) : fs::directory_iterator()) {
      if (std::ranges::any_of(stream_kinds, [&](StreamKind kind) {
            return file.extension() == fmt::format(".{}", name_of(kind));
          })) {
        files.push_back(file);
      }
    }
  }
  return files;
}

}  // namespace

void move_files_to(Bucket& bucket, const fs::path& home) {
  Label(home).require_room(bucket);
  MasterHome farm(home);
  farm.settle_logs();
  Label(home).begin_move(bucket);
  const std::vector<fs::path> streams = streams_in(home / "builds");
  in_parallel(streams.size(), [&](std::size_t index) {
    StreamObjects objects(bucket, streams[index], Epoch{});
    objects.upload(ByteOffset{}, ByteOffset{fs::file_size(streams[index])});
    if (fs::exists(objects.files().summary)) {
      objects.upload_summary();
    }
  });
  BlobCopies(bucket, home / "jars", Epoch{}).reconcile({});
}

void take_up(Bucket& bucket, const fs::path& home) {
  remove_tree(home / "builds");
  Label(home).check(bucket);
  BlobCopies(bucket, home / "jars", Epoch{}).download_missing();
}

}  // namespace drover
