// The values that an agent and its session exchange. session_actors.hpp has the interfaces.
#pragma once

#include <string>
#include <vector>

#include "messages/assignment.hpp"
#include "messages/status.hpp"
#include "messages/stream.hpp"

namespace drover {

constexpr Duration heartbeat_interval = std::chrono::seconds(4);
/// Either side closes a link that has been silent for this long.
constexpr Duration silence_limit = std::chrono::seconds(14);

/// Opens every connection: who the agent is, and which attempts it holds.
///
/// An agent records an attempt before it starts it, and keeps the record until it is told to forget
/// it. `ledger` names that set of records, and changes whenever some could have vanished. So an
/// attempt that an unchanged ledger lacks was never started, and may safely be assigned again.
struct Hello {
  std::string version;
  std::vector<std::string> labels;
  std::uint32_t executors = 0;
  bool once = false;
  std::string trouble;  ///< Why it can take no attempts. Usually empty.
  std::string ledger;
  std::vector<AttemptId> attempts;
  Shortcomings shortcomings;

  DROVER_WIRE(Hello, version, labels, executors, once, trouble, ledger, attempts, shortcomings)
};

struct Ping {
  std::uint64_t number = 0;

  DROVER_WIRE(Ping, number)
};

struct Pong {
  std::uint64_t number = 0;  ///< The ping's, or 0 when only the trouble has changed.
  std::string trouble;

  DROVER_WIRE(Pong, number, trouble)
};

/// Comes every lease_beat from a master that has a lease. An agent looks for another master when
/// these stop, or say that this one can't tell whether it still has the lease.
struct Masters {
  std::vector<std::string> addresses;  ///< The sender's first.
  bool is_in_doubt = false;

  DROVER_WIRE(Masters, addresses, is_in_doubt)
};

/// All that has happened in an attempt so far. Each report replaces the one before it.
struct Report {
  AttemptId attempt{};
  std::vector<StepRecord> steps;
  Variables commits;   ///< What it has checked out; see Assignment.
  bool ended = false;  ///< The executor is free, and the fields below are set.
  Outcome outcome;
  PerStream<ByteOffset> sizes;  ///< Zero for a stream that it lacks.
  Variables outputs;
  Traffic fetched;

  bool operator==(const Report&) const = default;
  DROVER_WIRE(Report, attempt, steps, commits, ended, outcome, sizes, outputs, fetched)
};

/// The master has finished with an attempt. The agent ends whatever is left of it.
struct Forget {
  AttemptId attempt{};

  DROVER_WIRE(Forget, attempt)
};

/// A build has ended, and its shared workspace is one like any other again.
struct FreeWorkspace {
  BuildName build;
  std::uint32_t slot = 0;
  std::string workspace_name;  ///< As in the Assignment.

  DROVER_WIRE(FreeWorkspace, build, slot, workspace_name)
};

/// Removes the job's workspaces, but for those that builds are using.
struct WipeWorkspaces {
  std::string job;

  DROVER_WIRE(WipeWorkspaces, job)
};

/// The agent is no longer a member of the farm.
struct Dismiss {
  std::string why;  ///< Empty when a `once` agent has done its work.

  DROVER_WIRE(Dismiss, why)
};

/// Asks for the status of all the agent's actors.
struct Survey {
  std::uint64_t number = 0;

  DROVER_WIRE(Survey, number)
};

struct SurveyAnswer {
  std::uint64_t number = 0;
  std::vector<ActorStatus> actors;

  DROVER_WIRE(SurveyAnswer, number, actors)
};

}  // namespace drover
