// All that an agent needs to run an attempt.
#pragma once

#include "messages/attempt.hpp"
#include "messages/tool.hpp"

namespace drover {

/// The archive of an earlier stage's artifacts, as a blob.
struct Input {
  std::string stage;
  Digest digest;
  std::uint64_t size = 0;

  DROVER_WIRE(Input, stage, digest, size)
};

/// A workspace that stays a build's from stage to stage.
struct SharedWorkspace {
  /// No other unfinished build of the job has this one on the agent. Zero if nothing is shared.
  std::uint32_t slot = 0;
  bool starts_clean = false;
  bool is_used = false;  ///< An earlier stage has worked in it.

  DROVER_WIRE(SharedWorkspace, slot, starts_clean, is_used)
};

/// Among an assignment's secrets, the credentials of the job's source. It names no variable.
constexpr auto source_secret = "(source)";

struct Assignment {
  AttemptId id{};
  AttemptName name;
  /// The stage's work, as a job with only steps that config/jobs/job_file.hpp has written.
  std::string definition;
  Variables parameters;  ///< With the stage's matrix, and the outputs that it sees.
  std::string master_url;
  Variables secrets;  ///< They stay in memory, and reach the keeper through a pipe.
  std::vector<ToolVersion> tools;
  std::vector<std::string> outputs;
  std::vector<Input> inputs;
  bool is_handed_on = false;  ///< A later stage takes its artifacts.
  SharedWorkspace workspace;
  std::string workspace_name;  ///< What its folder is named after.
  /// If not zero it holds a lock, and must end once its agent has not heard from the master for so
  /// long. That is how the master can tell that an absent agent no longer uses the lock.
  Duration lease{};
  /// For a hash of each repository and ref that the build has checked out: "COMMIT BRANCH".
  Variables commits;
  bool is_from_repository = false;  ///< Whoever can push may have written its steps.
  std::string master_home;          ///< For a sandbox to hide, if the two share a machine.
  bool must_be_sandboxed = false;   ///< Whatever the definition says; see Needs.

  DROVER_WIRE(Assignment, id, name, definition, parameters, master_url, secrets, tools, outputs,
              inputs, is_handed_on, workspace, workspace_name, lease, commits, is_from_repository,
              master_home, must_be_sandboxed)
};

}  // namespace drover
