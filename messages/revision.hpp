// The commit that a build of a job with a `source` is for, and all that git has said about it.
#pragma once

#include "messages/job.hpp"

namespace drover {

constexpr std::string_view branch_prefix = "refs/heads/";
constexpr std::string_view tag_prefix = "refs/tags/";

/// Empty unless the ref is of that kind.
std::string branch_in(std::string_view ref);
std::string tag_in(std::string_view ref);
/// N for refs/pull/N/head, or GitLab's refs/merge-requests/N/head. Zero for any other ref.
std::uint64_t pull_request_in(std::string_view ref);
/// As "main", "v1.0" or "PR-7".
std::string short_name_of(const std::string& ref);
/// The full names that a user may mean by `name`, the likeliest first.
std::vector<std::string> refs_named(const std::string& name);

struct Change {
  std::string commit;
  std::string author;
  std::string email;
  std::string subject;
};

struct PullRequest {
  std::string branch;  ///< Empty if nobody knows.
  std::string target;
  bool is_from_fork = true;

  bool operator==(const PullRequest&) const = default;
};

/// The paths that a build's commits touch. Unset if nobody knows, and then all count as changed.
using ChangedPaths = std::optional<std::vector<std::string>>;

struct Revision {
  std::string ref;  ///< Its full name, or the commit again.
  std::string commit;
  std::optional<PullRequest> pull_request;
  std::string merged_into;      ///< The target's commit, if the two are built together.
  bool is_trusted = false;      ///< It may have secrets.
  std::vector<Change> changes;  ///< Newest first.
  ChangedPaths paths;
  std::string fault;  ///< Why it can't be built. Usually empty.

  bool is_from_fork() const { return pull_request && pull_request->is_from_fork; }
  /// Under Jenkins's names.
  Variables variables() const;
};

/// Whether the job gives secrets to this ref.
bool trusts(const Source& source, const std::string& ref);

}  // namespace drover
