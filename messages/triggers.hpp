// What passes between the store, the scheduler and the watchers of repositories.
#pragma once

#include "messages/build.hpp"

namespace drover {

/// The commit of each ref, by its full name.
using Heads = std::map<std::string, std::string>;

// What cancels a push's build, in place of a user.
constexpr auto by_newer_push = "a newer push";
constexpr auto by_gone_ref = "the end of its branch, tag or pull request";

/// All that a build needs from its repository.
struct Prepared {
  Digest made_from;  ///< The job's own definition at the time.
  std::shared_ptr<const Revision> revision;
  std::shared_ptr<const Job> job;  ///< With what its file says. Null if that is the job's own.
};

/// A build that a schedule or another job has called for, and that waits for its commit.
struct DueBuild {
  std::uint64_t id = 0;
  Cause cause;
  std::string ref;     ///< Empty for the default branch.
  std::string commit;  ///< Empty for the ref's head.
  std::shared_ptr<const Upstream> upstream;
};

struct NewHead {
  std::string ref;
  std::string commit;
  std::optional<Prepared> build;  ///< Unset if it gets none.
};

/// What one look at its repository means for a job. It is committed as a whole, and may be
/// repeated.
struct Findings {
  std::string job;
  Digest definition;
  std::vector<NewHead> heads;
  std::vector<std::string> gone_refs;
  std::vector<std::pair<DueBuild, Prepared>> due_builds;
};

/// How a job's repository stands, as far as this run of the master knows.
struct WatchView {
  std::optional<Timestamp> seen_at;
  std::string trouble;
  std::string note;  ///< The last thing that was left unbuilt, and why.
  std::optional<Timestamp> webhook_at;
  std::string webhook_outcome;
};

}  // namespace drover
