// One java step as the cache sees it: it waits for enough of its jars, gets its launch, and from
// then on has requests come through its pipe, from the JVM and from the keeper's guard.
#pragma once

#include <set>

#include "actors/classes/jar_cache.hpp"
#include "actors/classes/launch.hpp"
#include "actors/platform/watcher.hpp"
#include "messages/build.hpp"
#include "messages/result.hpp"

namespace drover {

class JavaRun {
 public:
  using Answer = std::function<void(Result<JavaLaunch>)>;
  using Send = std::function<void(FromCache)>;

  /// Takes up the launch that `site.folder` has from an earlier agent, if any.
  /// `aids` is asked when the JVM is about to start.
  JavaRun(LaunchSite site, JavaStep step, JarCache& jars, Send send,
          std::function<LaunchAids()> aids);

  /// `requested` is called on the watcher's thread.
  void listen(Watcher& watcher, Watcher::Reader requested);
  void take_requests(std::string_view records);

  /// Answers once the JVM may start.
  void await_launch(Answer answer);
  /// Looks at what has arrived. `was_requested` if a request made it come.
  void advance(bool was_requested = false);
  /// Prefetch has forgotten what it was asked.
  void ask_again();

  ClassTraffic take_traffic();
  /// Tells the master what the JVM has read, if it was traced.
  void report_reads();
  const fs::path& folder() const { return site_.folder; }
  bool is_waiting() const { return !answers_.empty() || !needs_.empty(); }
  std::uint64_t waits() const { return waits_; }

 private:
  using Need = std::pair<Digest, ByteRange>;

  bool is_ready();
  void want_whole(const Digest& digest);
  std::optional<Error> failure();
  void answer(const Result<JavaLaunch>& result);

  LaunchSite site_;
  JavaStep step_;
  JarCache& jars_;
  Send send_;
  std::function<LaunchAids()> aids_;
  std::vector<Answer> answers_;
  std::optional<JavaLaunch> launch_;
  Fd wakes_;
  Watcher::Watch requests_;
  std::set<Need> needs_;
  std::set<Digest> wanted_whole_;
  bool failed_ = false;
  std::uint64_t round_trips_ = 0;
  std::uint64_t waits_ = 0;  ///< Also counts those for bytes that were on their way.
};

}  // namespace drover
