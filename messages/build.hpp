// A build: one run of a job's definition, as the master records it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "messages/assignment.hpp"
#include "messages/attempt.hpp"
#include "messages/revision.hpp"
#include "messages/tool.hpp"

namespace drover {

/// Who or what asked for a build.
struct Cause {
  enum class Kind : std::uint8_t { user, schedule, upstream, retry, restore, rerun, push };

  Kind kind = Kind::user;
  std::string user;  ///< A token's name.
  BuildName build;   ///< The success that it comes after, or the build that it repeats.

  static Cause by(std::string user) { return {Kind::user, std::move(user)}; }
  /// To follow "started by".
  std::string text() const;
  bool operator==(const Cause&) const = default;
};

constexpr auto names(Cause::Kind) {
  return std::to_array<std::string_view>(
      {"user", "schedule", "upstream", "retry", "restore", "rerun", "push"});
}

/// Both of a build's names.
struct BuildKey {
  BuildId id{};
  BuildName name;
};

/// The build whose success has started another.
struct Upstream {
  BuildKey build;
  std::string commit;
  /// The archives that it hands on, each with the attempt that made it.
  std::vector<std::pair<Input, AttemptName>> inputs;
};

/// A user's answer to a stage's question.
struct Approval {
  /// In place of a stage, for the commit of a fork. No stage can have this name.
  static constexpr auto commit = "/";

  std::string stage;
  bool is_given = false;
  std::string by;
  Timestamp at;
};

enum class StageState : std::uint8_t { waiting, queued, running, finished };

constexpr auto names(StageState) {
  return std::to_array<std::string_view>({"waiting", "queued", "running", "finished"});
}

/// How a stage stands. It follows from the definition and the attempts, and is never stored.
struct StageView {
  std::string name;
  /// Those of one matrix share it, as it may be long. Null in a build without stages.
  std::shared_ptr<const std::vector<std::string>> needs;
  Variables matrix;
  StageState state = StageState::waiting;
  std::optional<BuildResult> result;  ///< A finished stage that has none was skipped.
  bool may_fail = false;
  std::string why;
  std::string question;               ///< Set while it waits for an approval.
  std::vector<std::size_t> attempts;  ///< Indices into the build's, oldest first.
  std::optional<Timestamp> ready_at;  ///< When the last of its needs had ended.
  std::optional<Timestamp> started_at;
  std::optional<Timestamp> finished_at;
  bool is_critical = false;  ///< It is on the chain of needs that has decided the build's time.
};

/// The one stage of a job that has only steps has no name of its own.
inline std::string shown_stage_name(const std::string& stage) {
  return stage.empty() ? "main" : stage;
}

/// All that BuildRecord::cause_variables() can have, for conditions, labels and locks. There, those
/// that don't apply are empty.
inline constexpr std::array cause_variable_names{
    "BRANCH_NAME", "CHANGE_BRANCH",  "CHANGE_ID",       "CHANGE_TARGET", "GIT_COMMIT",
    "TAG_NAME",    "UPSTREAM_BUILD", "UPSTREAM_COMMIT", "UPSTREAM_JOB"};

struct BuildRecord {
  BuildId id{};
  BuildName name;
  Digest definition;  ///< Of the job as it stood when the build was accepted.
  bool has_stages = false;
  Variables parameters;  ///< With the job's defaults filled in.
  std::string labels;    ///< The job's expression, or the one that the submitter gave instead.
  Cause cause;
  std::uint32_t retries = 0;                 ///< How many lost builds this one repeats.
  std::vector<ToolVersion> tools;            ///< As they stood when the build was accepted.
  Variables commits;                         ///< See Assignment.
  std::shared_ptr<const Revision> revision;  ///< Null unless the job has a source.
  std::shared_ptr<const Upstream> upstream;
  bool is_reported = false;  ///< Its definition has `notify`, or a forge.
  BuildState state = BuildState::queued;
  std::string cancelled_by;  ///< Empty unless someone has asked to cancel it.
  bool has_timed_out = false;
  bool is_pinned = false;  ///< Retention spares it.
  std::optional<Outcome> outcome;
  Timestamp queued_at;
  std::optional<Timestamp> started_at;
  std::optional<Timestamp> finished_at;
  std::vector<AttemptRecord> attempts;  ///< In the order in which they were queued.
  std::vector<Approval> approvals;

  // The store leaves these two empty.
  std::string waiting_for;  ///< Why an unfinished build gets no further.
  std::vector<StageView> stages;

  BuildKey key() const { return {id, name}; }
  /// Empty without a revision.
  std::string ref() const { return revision ? revision->ref : ""; }
  bool is_from_fork() const { return revision && revision->is_from_fork(); }
  /// Whether it is from a fork, and no user has approved its commit.
  bool lacks_approval() const;
  /// Whether a stage waits for a user's answer.
  bool is_asking() const;
  /// Those that its revision and its upstream build give to every stage.
  Variables cause_variables() const;
  /// The attempts whose logs make up the build's, in that order.
  std::vector<const AttemptRecord*> logged_attempts() const;
  /// The state of that log. It goes no further than the first unfinished attempt's.
  LogStatus log() const;
  /// Each stage's latest attempt, in the order of the stages. Needs `stages`.
  std::vector<const AttemptRecord*> latest_attempts() const;
  /// Of those.
  TestCounts tests() const;
  /// Empty unless all its attempts that have had an agent had this one.
  std::string agent() const;
};

}  // namespace drover
