// Which refs have moved, come or gone for a job, and which of them get builds. It does no I/O.
#pragma once

#include "actors/master/forges/forge_api.hpp"
#include "actors/master/store/values.hpp"
#include "actors/master/triggers/git.hpp"

namespace drover {

/// A repository, as one job sees it.
struct RefState {
  const Listing& listing;
  /// Null unless the job's forge has been asked. Without a forge all count as open.
  const PullRequests* open_requests = nullptr;

  /// What is known of a pull request. In doubt it is from a fork, and for the default branch.
  PullRequest pull_request(const std::string& ref) const;
};

struct Selection {
  std::vector<std::string> to_build;  ///< Those that moved come first.
  std::vector<std::string> to_note;   ///< They count as seen, without a build.
  std::vector<std::string> gone;
  std::string note;       ///< Why any were left out that a user would expect.
  bool has_more = false;  ///< Some must wait for another look.
};

/// More new tags than this at once are an import, and none of them is built.
constexpr std::size_t new_tag_limit = 25;
/// For the builds of one look. Refs that are new also wait while the job has so many queued.
constexpr std::size_t batch_limit = 100;

Selection select_refs(const WatchedJob& watched, const Heads& known, const RefState& state);

}  // namespace drover
