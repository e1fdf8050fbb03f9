// The two things that the master asks of GitHub, GitLab or Gitea. The calls block.
#pragma once

#include "actors/master/curl.hpp"
#include "messages/attempt.hpp"
#include "messages/revision.hpp"

namespace drover {

/// By their refs' full names.
using PullRequests = std::map<std::string, PullRequest>;

struct CommitStatus {
  const Revision& revision;
  std::string context;
  std::optional<BuildResult> result;  ///< Unset while the build is unfinished.
  std::string description;
  std::string link;
};

class ForgeApi {
 public:
  ForgeApi(Forge forge, std::string token, Curl& curl, const StopSignal& stop)
      : forge_(std::move(forge)), token_(std::move(token)), curl_(curl), stop_(stop) {}

  /// Throws an Error that says why.
  PullRequests open_pull_requests();

  /// Throws only if no answer comes.
  Curl::Reply set_status(const CommitStatus& status);

 private:
  Curl::Reply call(const std::string& path, std::optional<std::string> json = {});

  Forge forge_;
  std::string token_;
  Curl& curl_;
  const StopSignal& stop_;
};

}  // namespace drover
