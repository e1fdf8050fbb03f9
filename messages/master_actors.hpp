// The interfaces of the master's own actors. None of these messages leaves the process.
//
// The store holds the truth and the other actors hold copies, so any of them can be restarted
// from what is committed.
#pragma once

#include <memory>

#include "messages/admin_actors.hpp"
#include "messages/farm.hpp"
#include "messages/scheduling.hpp"
#include "messages/session_actors.hpp"

namespace drover {

class AgentLink;

// The scheduler.

struct CancelBuild {
  BuildName build;
  std::string by;
};

struct PutJob {
  Job job;
};

struct EnableJob {
  std::string job;
  bool enabled = true;
};

struct RemoveJob {
  std::string job;
};

struct PauseQueue {
  bool paused = true;
};

struct DrainAgent {
  std::string agent;
  bool draining = true;
};

/// An agent has joined the farm, or has been replaced by another of its name.
struct AgentAdmitted {
  AgentRecord agent;
};

struct AgentRemoved {
  std::string agent;
};

/// An attempt needs its executor no longer. May be repeated.
struct ExecutorFreed {
  AttemptId attempt{};
  bool has_run = true;  ///< If not, a disposable agent may have another.
};

struct GetAgents {};
struct AgentList {
  std::vector<AgentView> agents;
};

struct GetFarmStatus {};

/// Asks why each of these attempts waits, if it does.
struct Explain {
  std::vector<AttemptId> attempts;
};
struct Explanations {
  std::vector<std::string> reasons;
};

/// Is answered when the attempt has left the queue, or after a few seconds.
struct AwaitStart {
  AttemptId attempt{};
};

using SchedulerActor =
    Interface<Answers<Submission, Result<BuildRecord>>, Answers<CancelBuild, Result<Done>>,
              Answers<PutJob, Result<Done>>, Answers<EnableJob, Result<Done>>,
              Answers<RemoveJob, Result<Done>>, Answers<PauseQueue, Result<Done>>,
              Answers<DrainAgent, Result<Done>>, Takes<AgentAdmitted>, Takes<AgentRemoved>,
              Takes<Presence>, Takes<QueuedAttempt>, Takes<ExecutorFreed>,
              Answers<GetAgents, AgentList>, Answers<GetFarmStatus, FarmStatus>,
              Answers<Explain, Explanations>, Answers<AwaitStart, Done>>;

// A session. Its agent sees only the SessionPort part.

/// A connection that has proved the agent's name.
struct Arrival {
  std::shared_ptr<AgentLink> link;
};

/// The agent can't finish the attempt.
struct Abandon {
  std::string why;
};

/// The agent left before it heard of the attempt, which may go back to the queue.
struct Unsent {};

/// The part of an attempt that its session sees.
using AttemptPort = Interface<Takes<Report>, Takes<Abandon>, Takes<Unsent>>;

/// The assignment is committed, so the agent should hold the attempt. May be repeated.
struct Expect {
  AttemptPort attempt;
  Assign order;
  GrantBlobs grant;
  std::string ledger;
  bool is_first = false;  ///< No session can have sent it before.
};

/// The attempt's end is committed, so the agent may forget it.
struct Release {
  AttemptId attempt{};
  bool has_run = true;  ///< If so, a disposable agent has done its work.
};

using SessionActor =
    Interface<Takes<Hello>, Takes<Pong>, Takes<Report>, Takes<SurveyAnswer>, Takes<Arrival>,
              Takes<Expect>, Takes<Release>, Takes<Dismiss>, Answers<InspectAgent, Inspection>>;

// An attempt.

/// The agent's present session. Null if the agent has been removed.
struct UseSession {
  SessionActor session;
};

struct GetProgress {};
struct Progress {
  std::vector<StepRecord> steps;
  LogStatus log;
};

/// A follower's log is final only once the build's end is committed.
using AttemptActor =
    Interface<Takes<Report>, Takes<Abandon>, Takes<Unsent>, Takes<UseSession>, Takes<CancelBuild>,
              Answers<GetProgress, Progress>, Answers<AwaitLog, LogExtent>>;

// A build.

struct AttemptStatus {
  std::size_t steps_done = 0;
  std::string cancelled_by;
};

/// The attempt's streams are durable, and its end can be committed.
struct Conclude {
  std::optional<Ending> ending;  ///< Unset if it had been committed before the attempt restarted.
};

/// The attempt is not this agent's to run: it was cancelled in the queue, or has gone elsewhere.
struct Misplaced {};

using BuildActor = Interface<Takes<CancelBuild>, Takes<AttemptStatus>, Takes<Conclude>,
                             Takes<Unsent>, Takes<Misplaced>>;

// The membership.

/// Refused if the name has another key, unless that is the one that it `replaces`.
struct EnrolAgent {
  AgentRecord agent;
  std::optional<Digest> replaces;
};

struct RemoveAgent {
  std::string agent;
};

/// A disposable agent has done its work, or has vanished.
struct RetireAgent {
  std::string agent;
  Digest fingerprint;
};

/// Asks for the session of the attempt's agent: now, and whenever that changes.
struct UseAgent {
  Placement placement;
  AttemptActor attempt;
};

/// The session gets this as a Release.
struct LeaveAgent {
  Placement placement;
  bool has_run = true;
};

using MembershipActor =
    Interface<Answers<EnrolAgent, Result<Done>>, Answers<RemoveAgent, Result<Done>>,
              Takes<RetireAgent>, Takes<Arrival>, Answers<UseAgent, UseSession>, Takes<LeaveAgent>>;

// The master, which supervises the others.

/// Is answered once the master's children have started.
struct AwaitReady {};

using MasterActor =
    Interface<Answers<AwaitReady, Result<Done>>, Answers<Placement, Done>, Takes<Arrival>>;

}  // namespace drover
