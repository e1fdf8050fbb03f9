// The simulated master and agent, and the promises that must hold of them at every moment.
#pragma once

#include "actors/master/store/queries.hpp"
#include "actors/master/store/tables/attempt_table.hpp"
#include "actors/master/store/tables/reservation_table.hpp"
#include "tests/master/running_master.hpp"
#include "tests/simulation/simulated_agent.hpp"
#include "tests/simulation/simulated_database.hpp"
#include "tests/simulation/simulated_jobs.hpp"
#include "tests/simulation/simulated_wire.hpp"

namespace drover::test {

using Tally = std::map<std::string, int>;

class AuditedFarm {
 protected:
  explicit AuditedFarm(Tally& tally) : tally_(tally) {}

  /// Judges each result as soon as it is committed.
  void audit() {
    for (const AttemptId id : disk_.home->database.read([](Sql& sql) {
           return sql.all("SELECT id FROM attempts WHERE state = 'finished'", {},
                          [](Row& row) { return row.number<AttemptId>(); });
         })) {
      if (!audited_.insert(id).second) {
        continue;
      }
      const AttemptRecord attempt = stored(id);
      const Outcome& outcome = attempt.outcome.value();
      ++tally_[std::string(name_of(outcome.result))];
      tally_["retried stage"] += attempt.number > 1 ? 1 : 0;
      if (outcome.result == BuildResult::lost) {
        insist(attempt.ledger != keepers_.ledger() || outcome.why == "its lease ran out", id,
               "is lost, though its ledger is unchanged");
      } else if (outcome.result == BuildResult::cancelled) {
        insist(!disk_.stored(id).cancelled_by.empty() || attempt.stage.starts_with("B["), id,
               "is cancelled, though nobody asked");
      } else {
        insist(keepers_.starts(id) == 1, id, "has a result, though it never started");
      }
    }
  }

  void check_locks() {
    const auto running = keepers_.running();
    for (const auto& [lock, holders] : lock_holders(running)) {
      ++tally_["held lock"];
      insist(holders.size() == 1, running.front().id,
             "runs while the lock " + lock + " has two holders");
    }
  }

  template <class Id>
  void insist(bool holds, Id id, const std::string& complaint) {
    if (!holds) {
      throw std::runtime_error((std::is_same_v<Id, BuildId> ? "build " : "attempt ") +
                               std::to_string(to_number(id)) + " " + complaint +
                               describe(*master_) + describe(*agent_));
    }
  }

  std::string describe_waits() {
    std::string text;
    for (const OpenBuild& build : disk_.home->database.read(open_builds)) {
      for (const QueuedAttempt& attempt : build.queued.attempts) {
        text += "\n" + stored(attempt.id).name_in(build.queued.build.name).text() + ": " +
                master_->ask<Explanations>(master_->queue(), Explain{{attempt.id}}).reasons.at(0);
      }
    }
    return text;
  }

  static std::string describe(TestNode& node) {
    std::string text;
    for (const Directory::Entry& entry : node.node.directory.entries()) {
      const auto status =
          entry.actor ? *node.request<ActorStatus>(entry.actor, GetStatus{}) : std::nullopt;
      text += "\n" + entry.status.id + " (" + std::to_string(entry.status.restarts) +
              " restarts): " + (status ? status->doing : "down");
    }
    return text;
  }

  AttemptRecord stored(AttemptId id) {
    return disk_.home->database.read(store::FindAttempt{id}).value();
  }
  std::vector<Placement> running() { return disk_.home->database.read(running_attempts); }
  std::vector<Placement> reserved() { return disk_.home->database.read(list_reservations); }

  Tally& tally_;
  SimulatedKeepers keepers_;
  std::vector<BuildId> accepted_;
  std::set<AttemptId> audited_;
  std::optional<SimulatedDatabase> shared_;  ///< In a third of the runs.
  MasterDisk disk_;
  std::optional<RunningMaster> master_{std::in_place, disk_};
  std::optional<RunningAgent> agent_;
  std::vector<Wire> wires_;  ///< All since the master started. The last is the agent's.
};

}  // namespace drover::test
