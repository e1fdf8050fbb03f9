// The bucket's copies of the jars and tools, as jars/DIGEST.EPOCH. Every master has them all on its
// own disk too. Thread-safe; every call blocks.
#pragma once

#include <map>
#include <set>

#include "actors/master/storage/bucket.hpp"
#include "messages/lease.hpp"

namespace drover {

class BlobCopies {
 public:
  /// `folder` is a BlobStore's.
  BlobCopies(Bucket& bucket, fs::path folder, Epoch epoch)
      : bucket_(bucket), folder_(std::move(folder)), epoch_(epoch) {}

  void upload(const std::map<Digest, fs::path>& files);
  /// Fetches all that the bucket has and the folder lacks. Returns all that the bucket has.
  std::set<Digest> download_missing() const;

  /// Gives the bucket all that it lacks, and the disk what it lacks of `needed`. Returns the
  /// objects that are of no use any more.
  std::vector<BucketObject> reconcile(const std::set<Digest>& needed);

 private:
  using Listing = std::multimap<Digest, BucketObject>;

  Listing list() const;
  bool has(const Digest& digest) const;
  void download(const Listing& listing) const;

  Bucket& bucket_;
  const fs::path folder_;
  const Epoch epoch_;
  std::mutex mutex_;
  std::map<Digest, Timestamp> uploaded_at_;  ///< Lately, so they may not be in the folder yet.
};

}  // namespace drover
