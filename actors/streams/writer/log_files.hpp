// One log's files on the master: the one at home, its index, and the staged one. One order and one
// set of syncs may run at the same time, on any threads.
//
// From `open` until it is destroyed this holds a lock on the log. Work that a dead writer left in a
// pool keeps it alive, so the next writer can't start until that work has ended.
#pragma once

#include <functional>

#include "actors/streams/writer/log_index.hpp"
#include "actors/streams/writer/log_store.hpp"
#include "actors/streams/writer/write_order.hpp"

namespace drover {

class LogFiles {
 public:
  /// Touches nothing yet. `is_new` if no master can have had any of the stream.
  LogFiles(std::shared_ptr<LogStore> store, AttemptName attempt, StreamKind kind = StreamKind::log,
           bool is_new = false);
  /// Blocks.
  ~LogFiles();

  /// Blocks.
  WriteReport perform(const WriteOrder& order);

  /// As LogStore::syncs_of. They must not outlive this object.
  std::vector<std::function<void()>> syncs() const { return store_->syncs_of(home_); }
  /// In place of those, for a stream that is kept elsewhere. Blocks.
  void upload(ByteOffset from, ByteOffset to) const { remote_->upload(from, to); }
  /// In place of the last sync. False if the store won't take it. Blocks, and fails as a sync does.
  bool hand_over_tail(ByteOffset from, ByteOffset size) const;

 private:
  WriteReport open();
  void stage(const WriteOrder& order);
  WriteReport copy_home(const WriteOrder& order);
  std::string read_staged(ByteOffset from, std::uint64_t count);
  void unstage();

  const std::shared_ptr<LogStore> store_;
  const AttemptName attempt_;
  const StreamKind kind_;
  bool is_new_;
  std::shared_ptr<RemoteStream> remote_;
  LogStore::HomeFile home_;
  std::optional<LogIndex> index_;
  std::unique_ptr<DiskFile> staged_;
  Quota::Share staging_share_;
};

}  // namespace drover
