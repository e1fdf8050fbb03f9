// What operators see and ask for, besides builds: jobs, agents, tokens and the queue.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/build.hpp"
#include "messages/needs.hpp"
#include "messages/result.hpp"
#include "messages/triggers.hpp"

namespace drover {

struct JobRecord {
  Job job;
  bool enabled = true;
  std::uint64_t next_number = 1;
};

inline Error no_such_job(const std::string& name) {
  return {Error::Kind::not_found, "there is no job \"" + name + "\"; `drover jobs` lists them"};
}

struct Submission {
  std::string job;
  std::optional<Job> definition;  ///< Adds or updates the job in the same commit.
  Variables parameters;
  std::optional<std::string> labels;  ///< In place of the job's.
  std::string idempotency_key;        ///< A repeat with the same key gets the same build.
  Cause cause;
  std::string ref;                   ///< Empty for the default branch.
  std::optional<Prepared> prepared;  ///< Farm adds this, if the job has a source.
  Teams authors;                     ///< And this: for whom the definition's sender is an admin.
};

/// Asks for a new build with an earlier one's definition, parameters and commits.
struct Rerun {
  BuildName build;
  /// It runs this stage, or if that is unset each that didn't pass, and all that needs them.
  std::optional<std::string> stage;
  bool is_whole = false;  ///< It runs every stage.
  std::string by;
  std::string idempotency_key;
  std::vector<ToolVersion> tools;  ///< The earlier build's versions, where they are still stored.
};

struct JobVersion {
  std::uint64_t number = 0;
  Digest definition;
  std::string by;  ///< Like the time, it is unknown for one from before versions were kept.
  std::optional<Timestamp> at;
};

struct BuildMark {
  std::uint64_t number = 0;
  BuildState state{};
  std::optional<Outcome> outcome;
  Timestamp time;  ///< Of its end, or else of its submission.
};

/// How one of a job's refs stands.
struct RefHistory {
  std::string ref;
  std::optional<BuildResult> last_result;
  std::vector<BuildMark> builds;  ///< The latest few, newest first.
};

/// `ended` has the finished builds alone, the last to end first.
enum class BuildOrder : std::uint8_t { newest, oldest, ended };

constexpr auto names(BuildOrder) {
  return std::to_array<std::string_view>({"newest", "oldest", "ended"});
}

/// A page of builds.
struct BuildQuery {
  std::optional<std::string> job;
  std::optional<BuildState> state;
  std::optional<BuildId> before;  ///< The last of the page before.
  std::size_t limit = 100;
  std::optional<std::string> ref;  ///< As a user names it. Needs `job`.
  std::optional<BuildResult> result;
  std::optional<std::string> agent;
  BuildOrder order = BuildOrder::newest;
  Teams teams;  ///< Farm sets this.
};

enum class AgentState : std::uint8_t { online, offline, draining };
constexpr auto names(AgentState) {
  return std::to_array<std::string_view>({"online", "offline", "draining"});
}

struct AgentView {
  std::string name;
  AgentState state = AgentState::offline;
  std::vector<std::string> labels;
  std::uint32_t executors = 0;
  std::uint32_t busy = 0;
  std::string why;          ///< Why it takes no builds although it is connected. Usually empty.
  Duration offline_for{};   ///< Counted only while the master is up.
  bool is_drained = false;  ///< Connected or not.
  Shortcomings shortcomings;
  Teams teams;  ///< Those that it is reserved for.
};

struct TokenRecord {
  std::string name;
  Role role = Role::viewer;
  Timestamp created_at;
  std::optional<Timestamp> expires_at;
  // An empty list sets no limit.
  std::vector<std::string> jobs;    ///< Those that a user token may run and cancel.
  std::vector<std::string> names;   ///< Those that an agent token may enrol, as globs.
  std::vector<std::string> labels;  ///< Those that its agents may offer.
  std::set<Right> rights;           ///< None of them is above `role`.
  std::string person;               ///< Set if it is the session of one who has signed in.

  /// Where it may act in the role. Nothing if it may nowhere.
  std::optional<Teams> teams_as(Role needed) const {
    return teams_in(rights.empty() ? std::set{Right{role}} : rights, needed);
  }
  void limit_to(const Teams& teams) {
    for (const std::string& team : teams.names) {
      rights.insert({role, team});
    }
  }
};

inline Error no_such_token(const std::string& name) {
  return {Error::Kind::not_found, "there is no token \"" + name + "\"; `drover tokens` lists them"};
}

struct FarmStatus {
  bool queue_paused = false;
  std::size_t queued = 0;  ///< Builds, like the next.
  std::size_t running = 0;
  std::size_t queued_attempts = 0;
  Duration still_for{};       ///< Since an attempt last started or ended, while any was queued.
  std::string store_trouble;  ///< Why state can't be committed just now. Usually empty.
  Error::Source store_trouble_source = Error::Source::own;
};

}  // namespace drover
