// Carries a build's output from its steps' pipe into the spool, between drover's own lines.
// Secrets are masked on the way. While the spool has no room the pipe is left to fill, so the steps
// block and nothing is dropped.
#pragma once

#include <string>
#include <vector>

#include "actors/platform/process.hpp"
#include "actors/streams/logs/masker.hpp"
#include "actors/streams/spool/spool_writer.hpp"
#include "messages/job.hpp"

namespace drover {

class BuildOutput {
 public:
  BuildOutput(const fs::path& spool, std::uint64_t spool_limit, std::uint64_t log_limit,
              const Variables& secrets);

  /// What a step writes to. Each gets its own, since flags such as O_NONBLOCK go with it.
  File open_sink() const;
  /// What to wait on before calling pump(), or -1 while the spool is full.
  int source() const { return is_stalled() ? -1 : pipe_.read.get(); }
  bool is_stalled() const { return !unwritten_.empty(); }
  bool waits_for_disk() const { return is_stalled() && spool_.found_disk_full(); }
  /// How much output can be on its way at once.
  std::uint64_t capacity() const { return pipe_size_ + block_.size(); }

  /// Moves one block. Returns whether the spool grew.
  bool pump();
  /// Takes all that the pipe holds now, so that a line said next comes after it.
  void collect();
  /// Adds a line that starts with "[drover] ".
  void say(const std::string& text);
  /// The same while a step runs. It waits a moment for the end of that step's line.
  void say_between_lines(const std::string& text);
  bool has_waiting_line() const { return !waiting_line_.empty() && !discarding_; }

  /// Ends the open line, if there is one, and gives the offset of the next.
  ByteOffset next_line();

  /// For drover's own words, which may repeat a path that holds a secret.
  std::string masked(std::string_view text) { return own_masker_.pass_whole(text); }
  void add_line(const std::string& line);

  /// Whether output has been cut off at the job's limit.
  bool passed_limit() const { return passed_limit_; }
  /// Drops everything from now on.
  void discard();
  ByteOffset size() const { return spool_.end(); }

  /// Leaves a small process to swallow what surviving daemons print, who would die of SIGPIPE.
  void leave_drain();

 private:
  std::string own_line(const std::string& text);
  void add_waiting_line();
  void gather();
  /// What of the pipe's next bytes belongs in the log.
  std::string_view read(std::size_t most);
  std::string_view within_limit(std::string_view bytes);

  SpoolWriter spool_;
  std::uint64_t log_limit_;
  Masker masker_;
  Masker own_masker_ = masker_;
  Pipe pipe_ = make_pipe();
  std::vector<char> block_;
  std::size_t pipe_size_;
  std::chrono::steady_clock::time_point last_read_;
  bool is_behind_ = false;  ///< The pipe was at least half full at the last read.
  std::string unwritten_;
  std::string waiting_line_;
  std::chrono::steady_clock::time_point waits_until_;
  std::uint64_t taken_ = 0;
  bool at_line_start_ = true;
  bool passed_limit_ = false;
  bool discarding_ = false;
};

}  // namespace drover
