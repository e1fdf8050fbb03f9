// Gathers what an agent reports of one build and what the master has stored of it, and says how
// the build ends. The steps' own result stands only if the log and the artifacts are whole.
#pragma once

#include "actors/master/store/values.hpp"
#include "messages/session.hpp"

namespace drover {

class Conclusion {
 public:
  /// What is known stays: an agent that was restarted has forgotten its steps' class traffic.
  void note_steps(const std::vector<StepRecord>& steps, std::size_t step_count);
  void note_end(const Report& report);
  void note_log(const LogStatus& log) { log_ = log; }
  void note_archive(const LogStatus& archive) { archive_ = archive; }
  /// `fault` is empty for a sound archive.
  void note_verdict(const std::string& fault) { archive_fault_ = fault; }

  /// How much must be durable before the build can end.
  ByteOffset awaited_log() const { return awaited_log_; }
  ByteOffset awaited_archive() const { return awaited_archive_; }
  /// Waits for no more than an agent still has. False if that changes nothing.
  bool settle_for(ByteOffset log_size, ByteOffset archive_size, const std::string& why);

  const std::vector<StepRecord>& steps() const { return steps_; }
  const LogStatus& log() const { return log_; }
  bool has_whole_archive() const;
  Ending ending() const;

 private:
  Outcome loss(std::string_view what, const LogStatus& stored) const;

  std::vector<StepRecord> steps_;
  Outcome outcome_;
  Traffic fetched_;
  ByteOffset log_size_{};  ///< As reported, like the next.
  ByteOffset archive_size_{};
  ByteOffset awaited_log_{};
  ByteOffset awaited_archive_{};
  std::string why_less_;
  LogStatus log_;
  std::optional<LogStatus> archive_;  ///< Unset if the job keeps no artifacts.
  std::string archive_fault_;
};

}  // namespace drover
