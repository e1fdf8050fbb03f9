// The interfaces of the master's own actors. None of these messages leaves the process.
//
// The store holds the truth and the other actors hold copies, so any of them can be restarted
// from what is committed.
#pragma once

#include <memory>

#include "messages/admin_actors.hpp"
#include "messages/farm.hpp"
#include "messages/pool.hpp"
#include "messages/scheduling.hpp"
#include "messages/session_actors.hpp"
#include "messages/triggers.hpp"

namespace drover {

class AgentLink;

// The scheduler.

struct CancelBuild {
  BuildName build;
  std::string by;
};

/// The stages have been asking.
struct AnswerStages {
  BuildId build{};
  std::vector<Approval> approvals;
};

/// Is answered with how many there were.
struct CancelBuilds {
  std::string job;
  std::string by;
};

struct PutJob {
  Job job;
  std::string by;
  Teams authors;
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

struct ReserveAgent {
  std::string agent;
  Teams teams;
};

/// An agent has joined the farm, or has been replaced by another of its name.
struct AgentAdmitted {
  AgentRecord agent;
};

struct AgentRemoved {
  std::string agent;
};

/// An attempt needs its executor and its lock no longer, or its place in the queue. May be
/// repeated.
struct ExecutorFreed {
  AttemptId attempt{};
  bool has_run = true;  ///< If not, a disposable agent may have another.
};

/// Nothing of the build is to be queued or held any more. May be repeated.
struct BuildEnded {
  BuildId build{};
};

/// The builds that a watcher's Findings have queued.
struct QueuedBuilds {
  std::vector<std::uint64_t> numbers;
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

using SchedulerActor =
    Interface<Answers<Submission, Result<BuildRecord>>, Answers<Rerun, Result<BuildRecord>>,
              Answers<Findings, Result<QueuedBuilds>>, Answers<CancelBuild, Result<Done>>,
              Answers<CancelBuilds, Result<std::size_t>>, Answers<AnswerStages, Result<Done>>,
              Answers<PutJob, Result<Done>>, Answers<EnableJob, Result<Done>>,
              Answers<RemoveJob, Result<Done>>, Answers<PauseQueue, Result<Done>>,
              Answers<DrainAgent, Result<Done>>, Answers<ReserveAgent, Result<Done>>,
              Takes<AgentAdmitted>, Takes<AgentRemoved>, Takes<Presence>, Takes<Enqueue>,
              Takes<ExecutorFreed>, Takes<BuildEnded>, Answers<GetAgents, AgentList>,
              Answers<GetFarmStatus, FarmStatus>, Answers<Explain, Explanations>,
              Answers<PoolOffer, PoolDemand>>;

// A session. Its agent sees only the SessionPort part.

/// A connection that has proved the agent's name.
struct Arrival {
  std::shared_ptr<AgentLink> link;
};

/// The attempt's agent can't finish it.
struct Abandon {
  AttemptId attempt{};
  std::string why;
};

/// The agent never heard of the attempt, which may go back to the queue.
struct Unsent {
  AttemptId attempt{};
};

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
              Takes<Expect>, Takes<Release>, Takes<FreeWorkspace>, Takes<WipeWorkspaces>,
              Takes<Dismiss>, Answers<InspectAgent, Inspection>>;

// An attempt.

/// The agent's present session. Null if the agent has been removed.
struct UseSession {
  SessionActor session;
};

/// What has changed in the build since the attempt began.
struct Amend {
  std::string cancelled_by;
  Variables commits;
};

struct GetProgress {};
struct Progress {
  std::vector<StepRecord> steps;
  LogStatus log;
};

/// A follower's log is final only once the attempt's end is committed.
using AttemptActor =
    Interface<Takes<Report>, Takes<Abandon>, Takes<Unsent>, Takes<UseSession>, Takes<Amend>,
              Answers<GetProgress, Progress>, Answers<AwaitLog, LogExtent>>;

// A build.

struct AttemptStatus {
  AttemptId attempt{};
  std::size_t steps_done = 0;
  Variables commits;  ///< What it has checked out. The first attempt to say so decides for all.
};

/// The attempt's streams are durable, and its end can be committed.
struct Conclude {
  AttemptId attempt{};
  Ending ending;
};

/// Is answered once the attempt at this position runs or has ended, when the build ends, or after
/// a few seconds.
struct AwaitAttempt {
  std::uint32_t position = 0;
};

/// It hears of CancelBuild and AnswerStages once they are committed, and of Abandon for a queued
/// attempt that needs an agent which has gone.
using BuildActor =
    Interface<Takes<Placement>, Takes<CancelBuild>, Takes<AnswerStages>, Takes<Abandon>,
              Takes<AttemptStatus>, Takes<Conclude>, Takes<Unsent>, Answers<AwaitAttempt, Done>>;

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

/// The session gets this as a Release, after a FreeWorkspace if the build has ended there.
struct LeaveAgent {
  Placement placement;
  bool has_run = true;
  std::optional<FreeWorkspace> frees_workspace;
};

using MembershipActor =
    Interface<Answers<EnrolAgent, Result<Done>>, Answers<RemoveAgent, Result<Done>>,
              Takes<RetireAgent>, Takes<Arrival>, Answers<UseAgent, UseSession>, Takes<LeaveAgent>>;

// The master, which supervises the others.

/// Is answered once the master's children have started.
struct AwaitReady {};

struct AwakeBuild {
  BuildActor actor;
};

/// A build that only waits has no actor. A BuildKey starts one, which lasts until the build has
/// ended. So does a Placement, which is passed on.
using MasterActor = Interface<Answers<AwaitReady, Result<Done>>, Answers<BuildKey, AwakeBuild>,
                              Takes<Placement>, Takes<Arrival>>;

}  // namespace drover
