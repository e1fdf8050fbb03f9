// Copies one build's log to standard output, each byte once, however often the connection is cut.
#pragma once

#include <chrono>
#include <string>

#include "tools/cli/remote.hpp"
#include "tools/commands/builds/stamped_lines.hpp"

namespace drover::cli {

/// As long as a master gives its agents by default.
constexpr Duration restart_patience = std::chrono::minutes(15);

/// After Interrupted, a call goes on where the last one stopped, unless it shows timestamps.
class Follower {
 public:
  /// Sees the build now and then while its log is followed, and may show a line below that.
  class Watcher {
   public:
    virtual ~Watcher() = default;
    /// If not, it sees the build only while the log is silent.
    virtual bool is_eager() const = 0;
    virtual void look_at(const Json& build) = 0;
    virtual void hide() = 0;
    virtual void show() = 0;
  };

  /// `part` is a query, as "&stage=test&attempt=2", for one attempt's log.
  Follower(Remote& master, BuildName build, ByteOffset from = {}, std::string part = "")
      : master_(master), build_(std::move(build)), part_(std::move(part)), offset_(from) {}

  void report_to(Watcher* watcher) { watcher_ = watcher; }

  void show_timestamps() { stamps_.emplace(); }

  /// Copies what there is now.
  void copy();
  /// Copies until the log has ended, and returns the build's record. Says why whenever it is held
  /// up. `patience` is how long the master may be away at a time.
  Json follow(Duration patience = restart_patience);

 private:
  using Clock = std::chrono::steady_clock;

  void download(bool follow, Backoff& backoff);
  void show(std::string_view bytes);
  void look_up(bool is_silent);

  Remote& master_;
  BuildName build_;
  std::string part_;
  Watcher* watcher_ = nullptr;
  Clock::time_point next_look_;
  bool is_at_line_start_ = true;
  ByteOffset offset_;
  std::optional<StampedLines> stamps_;
  Clock::time_point last_news_ = Clock::now();
  std::string last_reason_;
};

}  // namespace drover::cli
