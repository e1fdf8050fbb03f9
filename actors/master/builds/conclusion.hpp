// Gathers what an agent reports of one attempt and what the master has stored of it, and says how
// it ends. The steps' own result stands only if the log and the artifacts are whole.
#pragma once

#include "messages/scheduling.hpp"
#include "messages/session.hpp"
#include "messages/stream.hpp"

namespace drover {

class Conclusion {
 public:
  /// What is known stays: an agent that was restarted has forgotten its steps' class traffic.
  void note_steps(const std::vector<StepRecord>& steps, std::size_t step_count);
  void note_end(const Report& report);
  void note_stored(StreamKind kind, const LogStatus& status) { streams_[kind].stored = status; }
  /// `fault` is empty for a sound archive.
  void note_verdict(const std::string& fault) { archive_fault_ = fault; }

  /// How much must be durable before the attempt can end.
  ByteOffset awaited(StreamKind kind) const { return streams_[kind].awaited; }
  /// Waits for no more than an agent still has. False if that changes nothing.
  bool settle_for(ByteOffset log_size, ByteOffset archive_size, const std::string& why);

  const std::vector<StepRecord>& steps() const { return steps_; }
  const LogStatus& log() const { return streams_[StreamKind::log].stored; }
  bool has_whole_archive() const;
  Ending ending() const;

 private:
  struct Stream {
    ByteOffset reported{};
    ByteOffset awaited{};
    LogStatus stored;

    bool is_short() const { return stored.durable < reported; }
  };

  Outcome loss(std::string_view what, const LogStatus& stored) const;

  std::vector<StepRecord> steps_;
  Outcome outcome_;
  Traffic fetched_;
  PerStream<Stream> streams_;
  std::string why_less_;
  std::string archive_fault_;
};

}  // namespace drover
