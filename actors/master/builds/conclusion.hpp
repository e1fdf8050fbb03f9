// Gathers what an agent reports of one attempt and what the master has stored of it, and says how
// it ends. The steps' own result stands only if the log and the artifacts are whole.
#pragma once

#include "messages/scheduling.hpp"
#include "messages/session.hpp"
#include "messages/stream.hpp"

namespace drover {

/// What the master found in an attempt's artifacts and its test report.
struct Verdict {
  PerStream<std::string> faults;  ///< Empty for a sound stream.
  std::optional<Digest> artifact_digest;
  TestCounts tests;
};

class Conclusion {
 public:
  using Sizes = PerStream<ByteOffset>;

  /// What is known stays: an agent that was restarted has forgotten its steps' class traffic.
  void note_progress(const Report& report, const Work& work);
  /// Takes only the `outputs` that the stage declares.
  void note_end(const Report& report, const std::vector<std::string>& outputs = {});
  void note_stored(StreamKind kind, const LogStatus& status) { streams_[kind].stored = status; }
  void note_verdict(const Verdict& verdict) { verdict_ = verdict; }

  /// How much must be durable before the attempt can end.
  ByteOffset awaited(StreamKind kind) const { return streams_[kind].awaited; }
  /// Waits for no more than an agent still has. False if that changes nothing.
  bool settle_for(const Sizes& sizes, const std::string& why);

  const std::vector<StepRecord>& steps() const { return ending_.steps; }
  const Variables& commits() const { return ending_.commits; }
  const LogStatus& log() const { return streams_[StreamKind::log].stored; }
  /// Whether the agent had any of the stream, and the master has it all.
  bool is_whole(StreamKind kind) const;
  Ending ending() const;

 private:
  struct Stream {
    ByteOffset reported{};
    ByteOffset awaited{};
    LogStatus stored;

    bool is_short() const { return stored.durable < reported; }
  };

  std::uint64_t kept_bytes(StreamKind kind) const;
  Outcome outcome() const;

  Ending ending_;
  PerStream<Stream> streams_;
  std::string why_less_;
  Verdict verdict_;
};

}  // namespace drover
