// A build: what an agent is told to run, what it reports, and what the master records.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/job.hpp"
#include "messages/tool.hpp"

namespace drover {

enum class BuildState : std::uint8_t { queued, running, finished };
constexpr auto names(BuildState) {
  return std::to_array<std::string_view>({"queued", "running", "finished"});
}

enum class BuildResult : std::uint8_t { success, failure, cancelled, timeout, lost };
constexpr auto names(BuildResult) {
  return std::to_array<std::string_view>({"success", "failure", "cancelled", "timeout", "lost"});
}

/// The statuses that stand for a build which no step's own status describes.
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

/// Every log begins with this line. It depends on the name alone, so the master can show it for a
/// build that has sent nothing yet.
std::string opening_line(const BuildName& build);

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

  bool operator==(const StepRecord&) const = default;
  DROVER_WIRE(StepRecord, index, exit_code, duration, is_java, classes, commit, branch)
};

struct Outcome {
  BuildResult result = BuildResult::success;
  std::int32_t exit_code = 0;  ///< What `drover run` exits with.
  std::string why;             ///< Empty after a success.

  static Outcome fault(std::string why) {
    return {BuildResult::failure, exit_fault, std::move(why)};
  }
  static Outcome lost(std::string why) { return {BuildResult::lost, exit_fault, std::move(why)}; }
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

/// Who or what asked for a build.
struct Cause {
  enum class Kind : std::uint8_t { user, schedule, upstream, retry, restore };

  Kind kind = Kind::user;
  std::string user;  ///< A token's name.
  BuildName build;   ///< The success that it comes after, or the lost build that it repeats.

  static Cause by(std::string user) { return {Kind::user, std::move(user)}; }
  /// To follow "started by".
  std::string text() const;
  bool operator==(const Cause&) const = default;
};

constexpr auto names(Cause::Kind) {
  return std::to_array<std::string_view>({"user", "schedule", "upstream", "retry", "restore"});
}

/// One run of a stage on one agent.
struct AttemptRecord {
  AttemptId id{};
  std::string labels;  ///< The job's expression, or the one that the submitter gave instead.
  BuildState state = BuildState::queued;
  std::string agent;
  std::string ledger;  ///< The agent's at the time of the assignment; see Hello.
  std::optional<Outcome> outcome;
  std::vector<StepRecord> steps;
  Traffic fetched;
  LogStatus log;
  std::uint64_t artifact_bytes = 0;
};

/// One run of a job's definition.
struct BuildRecord {
  BuildId id{};
  BuildName name;
  Digest definition;     ///< Of the job as it stood when the build was accepted.
  Variables parameters;  ///< With the job's defaults filled in.
  Cause cause;
  std::uint32_t retries = 0;       ///< How many lost builds this one repeats.
  std::vector<ToolVersion> tools;  ///< As they stood when the build was accepted.
  BuildState state = BuildState::queued;
  std::string cancelled_by;  ///< Empty unless someone has asked to cancel it.
  std::string waiting_for;   ///< Why an unfinished build gets no further. Never stored.
  std::optional<Outcome> outcome;
  Timestamp queued_at;
  std::optional<Timestamp> started_at;
  std::optional<Timestamp> finished_at;
  AttemptRecord attempt;  ///< Its steps are one stage, which is tried once.
};

/// All that an agent needs to run an attempt.
struct Assignment {
  AttemptId id{};
  BuildName name;
  std::string definition;  ///< The job, as config/job_file.hpp writes it.
  Variables parameters;
  std::string master_url;
  Variables secrets;  ///< They stay in memory, and reach the keeper through a pipe.
  std::vector<ToolVersion> tools;

  DROVER_WIRE(Assignment, id, name, definition, parameters, master_url, secrets, tools)
};

}  // namespace drover
