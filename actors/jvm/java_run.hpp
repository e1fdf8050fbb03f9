// One java step as the cache sees it: it waits for enough of its jars, gets its launch, and from
// then on has requests come through its pipe, from the JVM and from the keeper's guard. It never
// blocks.
#pragma once

#include <set>

#include "actors/blobs/blob_cache.hpp"
#include "actors/jvm/launch.hpp"
#include "actors/platform/pipe_watcher.hpp"
#include "messages/attempt.hpp"

namespace drover {

class JavaRun {
 public:
  using Answer = std::function<void(const Result<JavaLaunch>&)>;

  /// What a run needs of the disk before it can begin.
  struct Opened {
    LaunchSite site;
    std::optional<JavaLaunch> launch;  ///< From an earlier agent.
    Fd wakes;
    Fd requests;

    /// Blocks.
    static Opened at(LaunchSite site);
  };
  struct Outlets {
    std::function<void(FromCache)> send;
    /// Is called on `disk`, when the JVM is about to start.
    std::function<LaunchAids()> aids;
    BlobCache& blobs;
    Worker& disk;
    Turn turn;
    PipeWatcher& watcher;
  };

  /// The step's jars must be held for as long as this lives.
  JavaRun(Opened opened, JavaStep step, Outlets outlets);

  /// Answers once the JVM may start.
  void await_launch(Answer answer);
  /// Looks at what has arrived. `was_requested` if a request made it come.
  void advance(bool was_requested = false);
  /// Prefetch has forgotten what it was asked.
  void ask_again();

  Traffic take_traffic();
  /// Tells the master what the JVM has read, if it was traced, and then calls back.
  void report_reads(std::function<void()> then);
  const fs::path& folder() const { return site_.folder; }
  bool covers(const Digest& digest) const { return digests_.contains(digest); }
  bool is_waiting() const { return !answers_.empty() || !needs_.empty(); }
  std::uint64_t waits() const { return waits_; }

 private:
  using Need = std::pair<Digest, ByteRange>;

  void take_requests(std::string_view records);
  bool is_ready();
  void launch();
  void want_whole(const Digest& digest);
  std::optional<Error> failure() const;
  void fail(const Error& error);
  void answer(const Result<JavaLaunch>& result);

  LaunchSite site_;
  JavaStep step_;
  std::set<Digest> digests_;
  Outlets outlets_;
  std::vector<Answer> answers_;
  std::optional<JavaLaunch> launch_;
  bool is_launching_ = false;
  Fd wakes_;
  std::set<Need> needs_;
  std::set<Digest> wanted_whole_;
  bool failed_ = false;
  std::uint64_t round_trips_ = 0;
  std::uint64_t waits_ = 0;  ///< Also counts those for bytes that were on their way.
  Lifetime life_;
  PipeWatcher::Watch requests_;
};

}  // namespace drover
