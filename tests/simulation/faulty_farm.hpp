// The faults that can strike a simulated farm between any two of its moves.
#pragma once

#include "tests/simulation/stepped_farm.hpp"

namespace drover::test {

/// Enough for every actor that has crashed to be back, and for the agent to connect.
constexpr Duration restart_time = std::chrono::seconds(16);

class FaultyFarm : protected SteppedFarm {
 protected:
  using SteppedFarm::SteppedFarm;

  void cut() { std::ranges::for_each(wires_, std::bind_front(&FaultyFarm::cut_wire, this)); }

  void cut_wire(Wire& wire) {
    if (!wire.agent.is_open()) {
      return;
    }
    const std::size_t arriving = below(wire.agent.sent->size() + 1);
    tally_["order lost in flight"] += static_cast<int>(wire.master.sent->size());
    tally_["news lost in flight"] += static_cast<int>(wire.agent.sent->size() - arriving);
    wire.agent.sent = std::make_shared<decltype(wire.agent)::Queue>(
        wire.agent.sent->begin(), wire.agent.sent->begin() + static_cast<std::ptrdiff_t>(arriving));
    wire.agent.link->close();
    if (toss()) {
      wire.master.link->close();  // Or else it stays half open.
    }
  }

  void crash_actor() {
    const auto entries = either().node.directory.entries();
    const Directory::Entry& victim = entries[below(entries.size())];
    if (victim.actor && !victim.status.parent.empty()) {
      ++tally_["crash of " + victim.status.kind];
      caf::anon_send_exit(victim.actor, caf::exit_reason::kill);
    }
  }

  void crash_master() {
    tally_["master crash under a build"] += running().empty() ? 0 : 1;
    cut();
    wires_.clear();
    master_.emplace(disk_);
  }

  void crash_master_under_reservation() {
    if (!reserved().empty()) {
      ++tally_["master crash under a reservation"];
      crash_master();
    }
  }

  /// The next commit fails, before or after its rows have arrived.
  void lose_database() {
    if (shared_) {
      shared_->fail_next(toss());
    }
  }

  /// However the master was lost, it commits nothing more, and its successor has only the rows.
  void take_over() {
    if (shared_) {
      tally_["takeover under a build"] += running().empty() ? 0 : 1;
      tally_["takeover after a commit in doubt"] += shared_->is_ahead() ? 1 : 0;
      cut();
      wires_.clear();
      shared_->take_over();
    }
  }

  void end_agent() {
    cut();
    for (Wire& wire : wires_) {
      wire.agent.vanish();
    }
    agent_.reset();
  }

  void crash_agent() {
    tally_["agent crash under a build"] += keepers_.held().empty() ? 0 : 1;
    end_agent();
    start_agent();
  }

  void reboot_agent() {
    end_agent();
    keepers_.reboot([this] { return toss(); });
    start_agent();
  }

  void stay_away() {
    heal_database();
    cut();
    for (Wire& wire : wires_) {
      wire.master.link->silent_for = 2 * silence_limit;
      wire.agent.sent = std::make_shared<decltype(wire.agent)::Queue>();
    }
    agent_->run();
    keepers_.end_leases();
    wait_on(*master_, restart_time);
    audit();
    const auto stranded = running();
    wait_on(*master_, RunningMaster::grace + 3 * heartbeat_interval);
    for (const Placement& build : stranded) {
      insist(stored(build.id).outcome.has_value(), build.id, "has outlasted the grace period");
      audited_.insert(build.id);
      ++tally_["lost to the grace period"];
    }
  }

  void heal_database() {
    if (shared_) {
      shared_->heal();
    }
  }

 private:
  static void wait_on(TestNode& node, Duration time) {
    for (node.run(); time > Duration{}; time -= heartbeat_interval) {
      node.scheduler().advance_time(heartbeat_interval);
      node.run();
    }
  }
};

}  // namespace drover::test
