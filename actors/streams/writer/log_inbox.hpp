// The bytes that a writer has received and not yet written, and the credit that bounds them. It
// takes from a chunk only what comes next and is within credit, whatever an agent sends.
#pragma once

#include "actors/streams/log_tuning.hpp"
#include "actors/streams/writer/quota.hpp"
#include "actors/streams/writer/write_order.hpp"

namespace drover {

class LogInbox {
 public:
  /// No credit is ever given past `limit`.
  LogInbox(ByteOffset limit, Quota& windows, const LogTuning& tuning)
      : limit_(limit), tuning_(tuning), borrowed_(windows) {}

  /// Returns false if the chunk is malformed. A repeat, or one after a gap, is merely ignored.
  bool accept(LogChunk chunk);
  bool is_empty() const { return batch_.pieces.empty(); }
  /// All that waits. It ends at received().
  LogBatch take();
  /// Drops what waits, and all credit, to go on from `offset`.
  void restart_at(ByteOffset offset);

  /// Extends the credit as far as the backlog calls for and the memory allows, and returns it.
  ByteOffset grant(ByteOffset written);
  void note_spool_end(ByteOffset end) { spool_end_ = end; }

  ByteOffset received() const { return received_; }
  ByteOffset limit() const { return limit_; }
  bool is_over_limit() const { return received_ >= limit_ && spool_end_ > limit_; }

 private:
  const ByteOffset limit_;
  const LogTuning tuning_;
  Quota::Share borrowed_;
  LogBatch batch_;
  ByteOffset received_{};
  ByteOffset credit_{};
  ByteOffset spool_end_{};
};

}  // namespace drover
