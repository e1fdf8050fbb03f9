// A git step is the script git/checkout.sh, run like any other step.
#pragma once

#include "actors/platform/process.hpp"
#include "messages/job.hpp"

namespace drover {

class Checkout {
 public:
  /// Writes the script. Throws Error if a variable has made the step's folder
  /// lead out of the workspace, or has put a secret in the URL.
  Checkout(GitStep step, const Environment& environment, const Variables& secrets,
           fs::path script_file, fs::path result_file);

  /// For the checkout of a job's source. It has nothing that a job file could set, since a PATH or
  /// a GIT_SSH_COMMAND would hand the credentials to whoever wrote that.
  static Environment environment_of_source(const Variables& secrets);

  /// Names the repository and the ref, however that is spelt. Until there is a `result` it can only
  /// guess that the ref is a branch.
  std::string key(const std::optional<std::string>& result) const;
  /// With an earlier result() it checks that commit out, wherever the ref is by now.
  std::vector<std::string> command(const std::optional<std::string>& result) const;
  /// What the script has checked out: "COMMIT BRANCH".
  std::string result() const;

 private:
  GitStep step_;  ///< With its variables expanded.
  fs::path script_file_;
  fs::path result_file_;
};

}  // namespace drover
