// A feed chooses what one agent is sent for one need of a build: a java step's classes, its tools,
// or its dependencies. This is what an agent's feeds share. It outlives them.
#pragma once

#include "actors/blobs/lanes.hpp"
#include "actors/prefetch/library.hpp"
#include "config/settings/master_settings.hpp"
#include "messages/mirror.hpp"

namespace drover {

struct PrefetchCounts {
  std::uint64_t requests = 0;
  std::uint64_t round_trips = 0;  ///< Requests for a jar's entry that wasn't on its way yet.
  std::uint64_t hints_sent = 0;   ///< Entries, whether a profile named them or a walk.
  std::uint64_t hints_used = 0;
  std::uint64_t profiles_applied = 0;
  std::uint64_t profiles_learned = 0;
  std::uint64_t files_requested = 0;  ///< Of mirrors, like the next.
  std::uint64_t files_pushed = 0;
};

struct PrefetchOutlets {
  /// Asks a mirror, and always calls back, on a later turn.
  using Find = std::function<void(const std::string& mirror, const FindFile&,
                                  std::function<void(const Result<FoundFile>&)>)>;

  std::function<void(FromPrefetch)> send;
  Find find;
  Turn turn;
  Executor& blob_io;
  Executor& blob_work;
};

struct FeedContext {
  std::shared_ptr<Library> library;
  PrefetchMode mode;
  PrefetchOutlets outlets;
  Lanes& lanes;
  /// For what must be done even if the build ends first.
  Worker lasting{outlets.blob_work, outlets.turn};
  PrefetchCounts counts;
};

}  // namespace drover
