// An attempt, which is one run of a stage on one agent: its name, and what is recorded of it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/job.hpp"
#include "messages/needs.hpp"
#include "messages/test_report.hpp"

namespace drover {

enum class BuildState : std::uint8_t { queued, running, finished };
constexpr auto names(BuildState) {
  return std::to_array<std::string_view>({"queued", "running", "finished"});
}

enum class BuildResult : std::uint8_t { success, failure, cancelled, timeout, lost, unstable };
constexpr auto names(BuildResult) {
  return std::to_array<std::string_view>(
      {"success", "failure", "cancelled", "timeout", "lost", "unstable"});
}

constexpr bool has_passed(BuildResult result) {
  return result == BuildResult::success || result == BuildResult::unstable;
}

/// One that was cancelled has neither passed nor failed.
constexpr bool has_failed(BuildResult result) {
  return !has_passed(result) && result != BuildResult::cancelled;
}

/// To follow the name of a build or a stage.
constexpr std::string_view verb_for(BuildResult result) {
  constexpr auto verbs = std::to_array<std::string_view>(
      {"passed", "failed", "was cancelled", "timed out", "was lost", "is unstable"});
  return verbs.at(static_cast<std::size_t>(result));
}

/// The statuses that stand for a build which no step's own status describes.
constexpr int exit_unstable = 123;
constexpr int exit_timeout = 124;
constexpr int exit_fault = 125;
constexpr int exit_cancelled = 130;

/// How users name a build.
struct BuildName {
  std::string job;
  std::uint64_t number = 0;

  std::string text() const { return job + "#" + std::to_string(number); }
  bool operator==(const BuildName&) const = default;
  DROVER_WIRE(BuildName, job, number)
};

/// Names an attempt's actors and files.
struct AttemptName {
  std::string job;
  std::uint64_t number = 0;  ///< The build's.
  std::string stage;
  std::uint32_t attempt = 1;
  std::uint32_t position = 0;  ///< Zero only for the first attempt of a job that has no stages.

  BuildName build() const { return {job, number}; }
  /// JOB#N/STAGE/ATTEMPT, less an empty stage and a first attempt.
  std::string text() const;
  /// What the names of its files begin with: N, or N-POSITION.
  std::string stem() const;

  auto operator<=>(const AttemptName&) const = default;
  DROVER_WIRE(AttemptName, job, number, stage, attempt, position)
};

/// Every log begins with this line. It depends on the name alone, so the master can show it for an
/// attempt that has sent nothing yet.
std::string opening_line(const AttemptName& attempt);

/// What a java step, or a build's tools and dependencies, cost the link.
struct Traffic {
  std::uint64_t round_trips = 0;  ///< Times that it waited for an answer from the master.
  std::uint64_t bytes = 0;

  bool operator==(const Traffic&) const = default;
  DROVER_WIRE(Traffic, round_trips, bytes)
};

/// A step that has ended.
struct StepRecord {
  std::uint32_t index = 0;
  std::int32_t exit_code = 0;
  Duration duration{};
  bool is_java = false;
  Traffic classes;
  std::string commit;  ///< What a git step checked out, and from which branch if from any.
  std::string branch;
  std::string name;
  ByteOffset log_from{};  ///< Its lines in the attempt's log. Both are zero from an older keeper.
  ByteOffset log_to{};

  bool operator==(const StepRecord&) const = default;
  DROVER_WIRE(StepRecord, index, exit_code, duration, is_java, classes, commit, branch, name,
              log_from, log_to)
};

struct Outcome {
  BuildResult result = BuildResult::success;
  std::int32_t exit_code = 0;  ///< What `drover run` exits with.
  std::string why;             ///< Empty after a success.

  static Outcome fault(std::string why) {
    return {BuildResult::failure, exit_fault, std::move(why)};
  }
  static Outcome lost(std::string why) { return {BuildResult::lost, exit_fault, std::move(why)}; }
  static Outcome unstable(std::string why) {
    return {BuildResult::unstable, exit_unstable, std::move(why)};
  }
  static Outcome timeout(std::string why) {
    return {BuildResult::timeout, exit_timeout, std::move(why)};
  }
  static Outcome cancelled(std::string why) {
    return {BuildResult::cancelled, exit_cancelled, std::move(why)};
  }
  bool operator==(const Outcome&) const = default;
  DROVER_WIRE(Outcome, result, exit_code, why)
};

struct LogStatus {
  LogPolicy policy = LogPolicy::batched;
  ByteOffset readable{};  ///< How far followers may read.
  ByteOffset durable{};
  std::string trouble;  ///< Why the log can't be stored just now. Usually empty.
};

/// What an attempt leaves, besides its outcome.
struct Yield {
  std::vector<StepRecord> steps;
  LogStatus log;
  Traffic fetched;
  Variables outputs;
  std::uint64_t artifact_bytes = 0;
  std::optional<Digest> artifact_digest;  ///< Of their archive, if later stages take it.
  std::uint64_t report_bytes = 0;
  TestCounts tests;
};

struct AttemptRecord : Yield {
  AttemptId id{};
  std::string stage;  ///< Empty in a job that has only steps.
  std::uint32_t number = 1;
  /// Unset until it has a log. A build's log has its attempts' in the order of their positions.
  std::optional<std::uint32_t> position;
  /// The number of the earlier build that ran it, and whose files it has.
  std::optional<std::uint64_t> reused_from;
  std::string labels;
  std::string lock;
  bool shares_workspace = false;
  Needs needs;
  BuildState state = BuildState::queued;
  std::string agent;
  Digest agent_key;                  ///< A fingerprint. The name may pass to another agent.
  std::string ledger;                ///< The agent's at the time of the assignment; see Hello.
  std::uint32_t workspace_slot = 0;  ///< See SharedWorkspace.
  std::optional<Timestamp> started_at;
  std::optional<Timestamp> finished_at;
  std::optional<Outcome> outcome;
  std::string waiting_for;  ///< Why an unfinished one gets no further. Never stored.
  /// The attempt for whose agent this new one is reserved. Only a change has it.
  std::optional<AttemptId> heir_of;

  void finish(const BuildName& build, Outcome end);

  AttemptName name_in(const BuildName& build) const {
    return {build.job, reused_from.value_or(build.number), stage, number, position.value_or(0)};
  }
};

TestCounts tests_of(const std::vector<const AttemptRecord*>& attempts);

}  // namespace drover
