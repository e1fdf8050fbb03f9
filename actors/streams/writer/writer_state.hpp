// What a log's writer decides, with no disk, clock or network of its own. After each event, and at
// next_deadline(), take next_order(), begin_sync() and next_messages().
//
//     0 ........ durable ........ written ........ received ........ credit
//        synced          in a file         in memory         on its way
//
// Only `durable` is ever relied on. After any failure the writer steps back to what it can trust,
// and the shipper, which still has the rest, sends it again. Until the seal, the file at home is
// only ever overwritten with the bytes that belong there and never cut, so whatever an earlier
// writer called durable stays so.
#pragma once

#include <optional>
#include <variant>

#include "actors/streams/writer/log_inbox.hpp"
#include "messages/attempt.hpp"
#include "messages/result.hpp"

namespace drover {

class WriterState {
 public:
  using Message = std::variant<ResumeLog, LogAck>;

  /// Nothing past `limit` is accepted.
  WriterState(LogPolicy policy, ByteOffset limit, Quota& windows, LogTuning tuning = {});

  void receive(const OpenLog& open);
  void receive(LogChunk chunk);
  void receive(const FlushLog& flush);
  /// As SyncLogNow describes.
  void sync_now() { operators_flush_at_ = written_; }
  /// As SealLog describes. is_sealed() says when it is done.
  void seal(ByteOffset size) { seal_at_ = size; }
  /// Makes sure that a staged file is still there, though nothing is being written to it.
  void check_staging() { must_check_staging_ = true; }

  /// At most one is out at a time. Answer it with order_ended().
  std::optional<WriteOrder> next_order(SteadyTime now);
  void order_ended(const Result<WriteReport>& outcome, SteadyTime now);
  /// Whether to sync now. At most one is out at a time. Answer it with sync_ended().
  bool begin_sync(SteadyTime now);
  void sync_ended(const Result<Done>& outcome, SteadyTime now);
  /// Answers it for an upload. The file is still sound, so the log goes on, and it is tried again.
  void upload_failed(const Error& error, SteadyTime now);
  /// Whether the sync that is out is the last, and for no more than a LogTail holds.
  bool is_syncing_tail() const;
  /// Answers it instead: the tail will be durable with the attempt's result. That seals the log,
  /// but the shipper is not told, since it must keep the bytes until then.
  void tail_handed_over();
  std::vector<Message> next_messages(SteadyTime now);
  std::optional<SteadyTime> next_deadline(SteadyTime now) const;

  LogStatus status() const;
  ByteOffset readable() const { return policy_ == LogPolicy::durable ? durable_ : written_; }
  ByteOffset written() const { return written_; }
  /// Whether followers must read the staged file, and not the one at home.
  bool is_staged() const { return place_ == Place::staging || place_ == Place::going_home; }
  bool is_syncing() const { return sync_.has_value(); }
  bool is_sealed() const;
  /// Why a staged log moved to `batched`, if it did.
  const std::string& staging_fault() const { return staging_fault_; }
  std::uint64_t malformed_chunks() const { return malformed_chunks_; }

 private:
  enum class Place { unopened, staging, going_home, home };
  struct RunningOrder {
    WriteOrder::Kind kind{};
    ByteOffset to{};
    SteadyTime began;
    bool is_void = false;  ///< The writer has stepped elsewhere since.
  };

  bool has_all() const;
  bool wants_sync(SteadyTime now) const;
  std::optional<WriteOrder> choose_order(SteadyTime now);
  WriteOrder order_for_inbox(WriteOrder::Kind kind);
  void apply(const RunningOrder& order, const WriteReport& report, SteadyTime now);
  void meet_shipper();
  std::vector<Message> messages_past_gap();
  void step_to(ByteOffset offset);
  void back_off(SteadyTime now);

  const LogTuning tuning_;
  LogPolicy policy_;
  Place place_ = Place::unopened;
  LogInbox inbox_;

  ByteOffset written_{};
  ByteOffset durable_{};
  ByteOffset recorded_{};     ///< What the index says is durable.
  ByteOffset copied_{};       ///< Of a staged log that is going home.
  ByteOffset inherited_{};    ///< What earlier writers left at home, synced or not.
  ByteOffset home_extent_{};  ///< The file at home is no longer than this.
  ByteOffset flush_at_{};
  ByteOffset operators_flush_at_{};
  std::optional<ByteOffset> seal_at_;
  std::optional<OpenLog> unanswered_;

  std::optional<RunningOrder> order_;
  std::optional<ByteOffset> sync_;  ///< How far the running sync reaches.
  std::optional<SteadyTime> unsynced_since_;
  bool is_length_synced_ = false;
  bool has_handed_over_tail_ = false;
  bool must_unstage_ = false;
  bool must_check_staging_ = false;
  bool has_reopened_ = false;

  bool has_shipper_ = false;
  bool owes_resume_ = false;
  LogAck last_ack_;
  std::chrono::microseconds busy_{};

  SteadyTime retry_at_;
  std::optional<SteadyTime> upload_again_at_;
  Duration backoff_{};
  std::string write_trouble_;
  std::string sync_trouble_;
  std::string staging_fault_;
  std::optional<ByteOffset> gap_end_;  ///< Where the spool starts, if that is past the log's end.
  std::uint64_t malformed_chunks_ = 0;
};

}  // namespace drover
