// A running master's bucket, and the cache of its streams on the master's disk. Thread-safe.
//
// The cache is never synced, and begins empty. So a file in it is whole only if this object says
// so.
#pragma once

#include <chrono>

#include "actors/master/storage/blob_copies.hpp"
#include "actors/master/storage/label.hpp"
#include "actors/streams/writer/remote_streams.hpp"

namespace drover {

class Storage final : public RemoteStreams {
 public:
  Storage(const std::string& url, Epoch epoch, const fs::path& home);

  std::shared_ptr<RemoteStream> hold(const fs::path& file) override;
  /// Deletes the files of the streams that have been unused for longest. Returns the bytes that
  /// stay.
  std::uint64_t trim_cache(std::uint64_t limit);

  /// Asks the bucket whether it is there, and this farm's. Blocks, and throws if not.
  void probe();
  /// What the last probe found. Empty if all is well.
  std::string trouble() const;
  /// Throws that trouble, so that no thread waits for a bucket that is known to be away.
  void require() const;

  /// Deletes those of the objects that no later master has written. Blocks.
  void remove(const std::vector<BucketObject>& objects);

  Bucket bucket;
  BlobCopies blobs;

 private:
  using Clock = std::chrono::steady_clock;
  class Stream;
  struct Cached {
    std::shared_ptr<Stream> stream;
    Clock::time_point used_at;
    std::uint64_t bytes = 0;  ///< As the last trim found.

    bool is_held() const { return stream.use_count() > 1; }
  };
  using Streams = std::map<std::string, Cached>;

  const Label label_;
  const Epoch epoch_;
  std::mutex mutex_;
  Streams streams_;
  std::mutex trim_mutex_;  ///< Only a trim erases streams, or uses their sizes.
  Clock::time_point trimmed_at_;
  mutable std::mutex trouble_mutex_;
  std::string trouble_;
};

}  // namespace drover
