// What a log's shipper decides, with no disk, clock or network of its own. After each event, take
// next_messages() and next_order().
//
// It frees only what a writer has called durable, and sends only what that writer has given credit
// for. Whenever the two may disagree, it opens the log again and the writer says where to go on.
#pragma once

#include <deque>
#include <utility>
#include <variant>

#include "actors/streams/shipper/link_gauge.hpp"
#include "actors/streams/spool/spool_order.hpp"
#include "messages/result.hpp"

namespace drover {

class ShipperState {
 public:
  using Message = std::variant<OpenLog, LogChunk, FlushLog>;
  enum class Phase { alone, must_open, opening, streaming };

  /// How often to call tick().
  static constexpr Duration tick_interval = std::chrono::seconds(2);

  explicit ShipperState(std::uint64_t spool_limit, LogTuning tuning = {})
      : spool_limit_(spool_limit), tuning_(tuning) {}

  /// There is a new writer or a new connection to it, or there is none.
  void connect(bool has_writer);
  void spool_grew() { must_look_ = true; }
  void receive(const ResumeLog& resume, SteadyTime now);
  void receive(const LogAck& ack, SteadyTime now);
  /// Retries what has failed or gone unanswered, and notices a disk that fills up.
  void tick(SteadyTime now);

  /// At most one is out at a time. Answer it with order_ended().
  std::optional<SpoolOrder> next_order(SteadyTime now);
  void order_ended(Result<SpoolReport> outcome);
  std::vector<Message> next_messages(SteadyTime now);

  struct Progress {
    ByteOffset first{};
    ByteOffset end{};
    ByteOffset sent{};
    LogAck acknowledged;
    std::uint64_t wire_bytes = 0;
    std::string trouble;
  };
  const Progress& progress() const { return progress_; }
  Phase phase() const { return phase_; }
  bool is_packing() const { return gauge_.is_link_the_limit(); }

 private:
  struct Flight {
    ByteOffset end{};
    std::uint64_t wire_bytes = 0;
  };
  std::uint64_t window() const;
  std::optional<ByteOffset> flush_needed() const;

  const std::uint64_t spool_limit_;
  const LogTuning tuning_;
  Phase phase_ = Phase::alone;
  Progress progress_;
  LinkGauge gauge_;
  std::deque<Flight> flights_;
  std::optional<LogChunk> outgoing_;
  ByteOffset flush_asked_{};
  ByteOffset free_ordered_{};
  ByteOffset freed_{};
  SteadyTime last_heard_;

  std::optional<SpoolOrder> order_;
  bool has_looked_ = false;
  bool must_look_ = true;
  bool must_check_disk_ = false;
  bool is_disk_full_ = false;
  bool is_resting_ = false;  ///< After a failed order, until the next tick.
};

}  // namespace drover
