// Everything an operator can do to a master, as plain calls. The HTTP API is a thin layer on this.
//
// Each has a Sight, and shows and changes only what that allows.
//
// Any thread may call, and the calls block: a read only briefly, a change until it is committed.
// So serve reads and changes from separate pools. Failures are thrown as Error.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "actors/master/sight.hpp"
#include "actors/platform/file.hpp"
#include "messages/audit.hpp"
#include "messages/farm.hpp"
#include "messages/lease.hpp"
#include "messages/log.hpp"
#include "messages/outbox.hpp"
#include "messages/result.hpp"
#include "messages/spawn.hpp"
#include "messages/status.hpp"
#include "messages/stream.hpp"

namespace drover {

class BlobStore;
class Watches;
class Pools;
class Secrets;
class Supplies;
struct MasterContext;

struct Enrolment {
  std::string certificate;  ///< The agent's own, as PEM.
  std::string authority;    ///< The master's, as PEM.
  std::string cluster;      ///< HOST:PORT as the master listens, so the host may be a wildcard.
};

/// What a build's log goes on with at some position.
struct NextLog {
  std::optional<AttemptRecord> attempt;
  bool may_come = false;  ///< If there is none yet.
};

struct NewToken {
  TokenRecord record;
  std::string token;  ///< The master keeps only its hash.
};

class Farm {
 public:
  /// The whole of it.
  explicit Farm(const MasterContext& context);
  /// For one who acts in that role. Throws a refusal if they have it nowhere.
  Farm for_caller(const TokenRecord& caller, Role role) const;

  // Reads.
  /// A session has its person's name.
  std::optional<TokenRecord> authenticate(const std::string& token) const;
  std::vector<TokenRecord> tokens() const;
  /// Newest first. Waits for a commit if entries are on their way.
  std::vector<AuditEntry> audit(std::optional<std::uint64_t> before, std::size_t limit) const;
  /// Throws unless the scheduler answers, and the store takes changes.
  void check_health() const;
  FarmStatus status() const;
  /// It has no masters unless the farm is in a database.
  LeaseView lease() const;
  std::vector<AgentView> agents() const;
  std::vector<JobRecord> jobs() const;
  JobRecord job(const std::string& name) const;
  std::vector<JobVersion> versions(const std::string& job) const;
  std::string definition(const Digest& digest) const;
  std::vector<RefHistory> histories(const std::string& job, std::size_t limit) const;
  /// The job's latest build if `number` is unset.
  BuildRecord build(const std::string& job, std::optional<std::uint64_t> number) const;
  std::vector<BuildRecord> builds(BuildQuery query) const;
  std::vector<Change> changes_since_success(const BuildRecord& build) const;
  /// The actors of every node, or of one. Takes up to two seconds if a node doesn't answer.
  std::vector<ActorStatus> actors(const std::optional<std::string>& node = {}) const;
  /// The status of an agent's class cache. Takes as long as actors().
  ActorStatus cache(const std::string& agent) const;

  /// The destinations that have entries waiting, or have lately refused one.
  std::vector<DestinationView> outbox() const;

  /// One of the build's stages, or all of a matrix. Throws if there is none of that name.
  std::vector<const StageView*> stages(const BuildRecord& build, const std::string& name) const;

  /// Returns after a brief read, and calls `then` from any thread: at once unless `wait` is set,
  /// and otherwise as AwaitLog is answered, whatever state the attempt is in. An extent that is
  /// no longer than opening_line() stands for that line.
  void await_log(const BuildKey& build, AttemptId attempt, ByteOffset offset, bool wait,
                 std::function<void(Result<LogExtent>)> then) const;
  NextLog next_log(BuildId build, std::uint32_t position) const;
  /// Doesn't block, and calls `then` from any thread once next_log() is worth another try.
  void await_attempt(const BuildKey& build, std::uint32_t position,
                     const std::function<void(Result<Done>)>& then) const;
  /// Where a stream ends up. One that is only in the bucket is fetched first.
  fs::path file_of(const AttemptName& attempt, StreamKind kind) const;
  /// The reports that tell whether one of the attempt's tests is flaky.
  std::vector<fs::path> peer_reports(BuildId build, const AttemptName& attempt) const;

  // Changes.
  /// Doesn't block. The entry goes with the next commit, which begins within a second.
  void record(const AuditEntry& entry) const;
  /// An empty name gets a made-up one.
  NewToken create_token(TokenRecord record) const;
  void revoke_token(const std::string& name) const;
  /// Does nothing unless the token is a session.
  void end_session(const std::string& token) const;
  /// Signs an agent's certificate request, given as PEM. An empty list allows any label. The
  /// agent is reserved for the caller's teams.
  Enrolment enrol(const std::string& agent, const std::string& request,
                  const std::vector<std::string>& allowed_labels = {}) const;
  /// The master must have the job's jars.
  void put_job(Job job, const std::string& by) const;
  void enable_job(const std::string& name, bool enabled) const;
  void remove_job(const std::string& name) const;
  /// For a job with a source, this asks the repository first.
  BuildRecord submit(Submission submission) const;
  BuildRecord rerun(Rerun request) const;
  /// For the stages of that name which wait for an approval, or else for the commit of a fork.
  void answer(const BuildRecord& build, Approval approval) const;
  void cancel(const BuildName& build, const std::string& by) const;
  /// Returns how many were unfinished.
  std::size_t cancel_all(const std::string& job, const std::string& by) const;
  void pin(const BuildName& build, bool is_pinned) const;
  /// Tells its writers to sync what they have, and doesn't wait. A finished log is durable already.
  void flush_log(const BuildRecord& build) const;
  /// Gives up all that waits in the outbox for it.
  void drop_entries(const std::string& destination) const;
  void pause_queue(bool paused) const;
  /// Returns just before this master stops, to stand by.
  void hand_over() const;
  void drain_agent(const std::string& name, bool draining) const;
  void reserve_agent(const std::string& name, const Teams& teams) const;
  void remove_agent(const std::string& name) const;
  /// Returns at once; spawns() tells how it goes on. Spawning a host again restarts its agent with
  /// the new order.
  SpawnReport spawn(const SpawnOrder& given) const;
  std::vector<SpawnReport> spawns() const;
  std::string ssh_public_key() const;
  /// These three return once the order is on its way. The agent must be connected.
  void warm_cache(const std::string& agent, const std::string& job) const;
  void wipe_workspaces(const std::string& agent, const std::string& job) const;
  void evict_cache(const std::string& agent, const std::string& by) const;

  BlobStore& blobs() const;
  Watches watches() const;
  Pools pools() const;
  Secrets secrets() const;
  Supplies supplies() const;

 private:
  Farm(const MasterContext& context, Sight sight) : context_(context), sight_(std::move(sight)) {}

  const MasterContext& context_;
  Sight sight_;
};

}  // namespace drover
