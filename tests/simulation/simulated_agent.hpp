// An agent's real actors on the test scheduler. Only the machine is simulated: its keepers are
// entries in a map, and end when the test says so.
#pragma once

#include "actors/agent/agent_actors.hpp"
#include "tests/support/test_node.hpp"

namespace drover::test {

/// Outlives the agent's process.
class SimulatedKeepers final : public Keepers {
 public:
  std::string ledger() const { return "boot " + std::to_string(boots_); }
  bool is_cancelled(AttemptId id) const {
    return records_.contains(id) && records_.at(id).is_cancelled;
  }
  bool is_running(AttemptId id) const { return records_.contains(id) && !records_.at(id).outcome; }
  /// How often the attempt's steps began, in all of the machine's lives.
  int starts(AttemptId id) const { return starts_.contains(id) ? starts_.at(id) : 0; }

  std::vector<AttemptId> held() const {
    std::vector<AttemptId> ids;
    std::ranges::copy(records_ | std::views::keys, std::back_inserter(ids));
    return ids;
  }

  void end(AttemptId id, const Outcome& outcome = {}) {
    Record& record = records_.at(id);
    if (!record.outcome) {
      record.outcome = record.is_cancelled ? Outcome::cancelled("asked") : outcome;
      if (const auto hear = record.listener.lock()) {
        (*hear)("");
      }
    }
  }

  /// As real keepers do while the master is out of reach.
  void end_leases() {
    for (const auto& [id, record] : records_) {
      if (record.plan.assignment.lease != Duration()) {
        end(id, Outcome::lost("its lease ran out"));
      }
    }
  }

  /// The steps that run now.
  std::vector<Assignment> running() const {
    std::vector<Assignment> found;
    for (const auto& [id, record] : records_) {
      if (!record.outcome) {
        found.push_back(record.plan.assignment);
      }
    }
    return found;
  }

  /// The keepers die, and so does each record of which `vanishes()` says so.
  void reboot(const auto& vanishes) {
    ++boots_;
    std::erase_if(records_, [&](const auto&) { return vanishes(); });
    for (auto& [id, record] : records_) {
      record.outcome = record.outcome.value_or(Outcome::lost("rebooted"));
    }
  }

  Holdings holdings() override {
    Holdings holdings{ledger()};
    for (const auto& [id, record] : records_) {
      holdings.attempts.push_back(record.plan);
    }
    return holdings;
  }

  KeeperHandle start_or_find(Plan plan, const std::string& cancelled_by) override {
    const AttemptId id = plan.assignment.id;
    if (records_.emplace(id, Record{plan, !cancelled_by.empty()}).second) {
      starts_[id] += plan.assignment.definition.empty() ? 0 : 1;
    }
    return {.workspace = plan.workspace};
  }

  PipeWatcher::Watch watch(PipeWatcher&, Fd, AttemptId id, PipeWatcher::Reader hear) override {
    if (!is_running(id)) {
      hear("");
      return {};
    }
    const auto listener = std::make_shared<PipeWatcher::Reader>(std::move(hear));
    records_.at(id).listener = listener;
    return listener;
  }

  KeeperProgress progress(AttemptId) override { return {}; }
  void cancel(AttemptId id, const std::string&) override { records_.at(id).is_cancelled = true; }
  void renew_lease(AttemptId) override {}
  void dismiss(AttemptId id) override { cancel(id, ""); }
  void remove(AttemptId id) override { records_.erase(id); }

  KeeperProgress settle(const Plan& plan, pid_t) override {
    const auto record = records_.find(plan.assignment.id);
    return {
        .outcome = record != records_.end() ? record->second.outcome : Outcome::lost("no record"),
        .log_size = ByteOffset{}};
  }

 private:
  struct Record {
    Plan plan;
    bool is_cancelled = false;
    std::optional<Outcome> outcome;
    std::weak_ptr<PipeWatcher::Reader> listener;
  };

  int boots_ = 1;
  std::map<AttemptId, Record> records_;
  std::map<AttemptId, int> starts_;
};

/// Destroying it is a crash, as for RunningMaster.
struct RunningAgent : AgentContext, TestNode {
  RunningAgent(const AgentHome& own_home, Keepers& machine, std::function<Connection()> way)
      : AgentContext{{.executors = 3},
                     own_home,
                     machine,
                     [] { return "the master"; },
                     std::move(way),
                     [](const Result<Done>&) { FAIL_CHECK("the agent has ended"); },
                     0,
                     [] {}},
        TestNode("a") {
    spawn_agent(root(), *this);
  }
};

}  // namespace drover::test
