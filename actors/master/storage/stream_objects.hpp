// How a stream lies in the bucket:
//
//     builds/JOB/STEM.KIND/FROM-TO.EPOCH   those bytes of it, and then their time marks
//     builds/JOB/STEM.KIND/summary.EPOCH   the summary of an archive or a report
//
// Pieces may overlap, and agree where they do, since all come from one spool. Every key has its
// writer's epoch. So a master that has lost the lease replaces nothing of its successor's, and it
// deletes no key of a later epoch than its own. A piece from 0 voids all of earlier epochs: they
// may be another build's, if the store has lost commits and given a number twice.
#pragma once

#include "actors/master/storage/bucket.hpp"
#include "actors/streams/numbers.hpp"
#include "actors/streams/writer/stream_files.hpp"
#include "messages/attempt.hpp"
#include "messages/lease.hpp"

namespace drover {

std::string with_epoch(const std::string& key, Epoch epoch);
/// Nothing for a key that drover has not written.
std::optional<Epoch> epoch_in(const std::string& key);

/// What the keys of all an attempt's streams begin with.
std::string start_of_keys(const AttemptName& attempt);
std::optional<AttemptName> attempt_in(const std::string& key);

/// Every call blocks.
class StreamObjects {
 public:
  enum class For : std::uint8_t { reader, writer };

  /// `file` is LogStore::file_of() the stream.
  StreamObjects(Bucket& bucket, const fs::path& file, Epoch epoch);

  const StreamFiles& files() const { return files_; }

  void upload(ByteOffset from, ByteOffset to);
  void upload_summary();
  std::vector<BucketObject> list() const { return bucket_.list(folder_); }
  /// Goes on from where its index says that it is synced, and makes no file if it has no object.
  /// A reader has no use for an archive or a report that has not been verified.
  void download(std::vector<BucketObject> objects, For whom) const;

 private:
  std::string marks_between(ByteOffset from, ByteOffset to);

  Bucket& bucket_;
  StreamFiles files_;
  std::string folder_;
  Epoch epoch_;
  ByteOffset passed_{};
  std::uint64_t marks_passed_ = 0;  ///< Those before `passed_`.
};

}  // namespace drover
