// Copies one build's log to standard output, each byte once, however often the connection is cut.
#pragma once

#include <chrono>
#include <string>

#include "tools/cli/remote.hpp"
#include "tools/commands/stamped_lines.hpp"

namespace drover::cli {

/// As long as a master gives its agents by default.
constexpr Duration restart_patience = std::chrono::minutes(15);

/// After Interrupted, a call goes on where the last one stopped, unless it shows timestamps.
class Follower {
 public:
  Follower(Remote& master, BuildName build, ByteOffset from = {})
      : master_(master), build_(std::move(build)), offset_(from) {}

  void show_timestamps() { stamps_.emplace(); }

  /// Copies what there is now.
  void copy();
  /// Copies until the build has finished, and returns its record. Says why whenever it is held up.
  /// `patience` is how long the master may be away at a time.
  Json follow(Duration patience = restart_patience);

 private:
  using Clock = std::chrono::steady_clock;

  void download(bool follow, Backoff& backoff);
  void show(std::string_view bytes);
  void explain_silence();

  Remote& master_;
  BuildName build_;
  ByteOffset offset_;
  std::optional<StampedLines> stamps_;
  Clock::time_point last_news_ = Clock::now();
  std::string last_reason_;
};

}  // namespace drover::cli
