// The moves by which a simulated farm gets on with its work, one at a time and in a seeded order.
#pragma once

#include <random>

#include "tests/simulation/audited_farm.hpp"

namespace drover::test {

class SteppedFarm : protected AuditedFarm {
 protected:
  SteppedFarm(std::uint64_t seed, Tally& tally, const AgentHome& home)
      : AuditedFarm(tally), random_(seed), home_(home) {
    disk_.is_slow = toss();
    if (below(3) == 0) {
      shared_.emplace(disk_, master_);
    }
    start_agent();
    if (disk_.is_slow && toss()) {
      begin_with_backlog();
    }
  }

  // Progress.

  TestNode& either() { return toss() ? static_cast<TestNode&>(*master_) : *agent_; }

  void handle_message() {
    auto& actors = either().scheduler();
    if (!(toss() ? actors.try_run_once() : actors.try_run_once_lifo())) {
      actors.advance_time(Duration{});
      use_disk();
    }
  }

  void use_disk() {
    TestNode& node = either();
    if ((toss() ? node.io : node.syncs).run_one() && &node == &*master_) {
      audit();
    }
  }

  void pass_time() {
    master_->scheduler().advance_time(std::chrono::milliseconds(100));
    agent_->scheduler().advance_time(std::chrono::seconds(2));
  }

  /// Also from a connection that the agent has given up, until the master closes it.
  void carry_to_master() {
    for (Wire& wire : wires_) {
      if (wire.master.is_open() && wire.master.link->session && !wire.agent.sent->empty()) {
        return wire.agent.deliver_one(wire.master);
      }
    }
  }

  void carry_to_agent() {
    for (Wire& wire : wires_) {
      if (wire.agent.is_open() && !wire.master.sent->empty()) {
        if (const auto* order = std::get_if<Forget>(&wire.master.sent->front())) {
          insist(stored(order->attempt).outcome.has_value(), order->attempt,
                 "is forgotten before it has a result");
        }
        return wire.master.deliver_one(wire.agent);
      }
      if (!wire.master.is_open()) {
        wire.agent.link->close();
      }
    }
  }

  void work() {
    if (const auto held = keepers_.held(); !held.empty()) {
      // A failure that has no log would be taken for a fault of the agent.
      keepers_.end(held[below(held.size())],
                   below(4) == 0 ? Outcome::timeout("it hung") : Outcome{});
    }
  }

  void start_agent() {
    agent_.emplace(home_, keepers_, [this] {
      Wire& wire = wires_.emplace_back();
      wire.master.open(master_->node);
      wire.agent.open(agent_->node);
      wire.agent.link->session = agent_->node.directory.find<caf::actor>("a/uplink");
      caf::anon_send(master_->master, Arrival{wire.master.link});
      return Connection{wire.agent.link,
                        caf::actor_cast<caf::strong_actor_ptr>(wire.agent.far_end)};
    });
  }

  void deliver_all() {
    for (int idle_rounds = 0; idle_rounds < 3; ++idle_rounds) {
      const std::size_t before = in_flight();
      carry_to_master();
      carry_to_agent();
      idle_rounds = in_flight() != before ? 0 : idle_rounds;
      agent_->run();
      check_locks();
      master_->run();
    }
    audit();
  }

  std::size_t in_flight() const {
    std::size_t count = 0;
    for (const Wire& wire : wires_) {
      count += wire.master.sent->size() + wire.agent.sent->size();
    }
    return count;
  }

  // Users.

  void submit() {
    spawn_function(master_->node.system,
                   [this, scheduler = master_->queue(),
                    &job = simulated_jobs()[disk_.is_slow && toss() ? 0 : below(3)]](
                       caf::event_based_actor* self) {
                     if (scheduler) {
                       self->request(scheduler, caf::infinite, Submission{job.name, job})
                           .then(
                               [this](Result<BuildRecord>& build) {
                                 if (build || !shared_) {
                                   accepted_.push_back(build.value().id);
                                 }
                               },
                               [](caf::error&) {});
                     }
                   });
  }

  void cancel() {
    if (const auto builds = toss() ? running() : reserved(); !builds.empty() && master_->queue()) {
      const BuildName name = disk_.stored(builds[below(builds.size())].id).name;
      caf::anon_send(master_->queue(), CancelBuild{name, "ops"});
    }
  }

  /// Ahead of the question too, which changes nothing for the store or the actors.
  void answer() {
    if (!accepted_.empty()) {
      answer_for(accepted_[below(accepted_.size())]);
    }
  }

  void answer_for(BuildId id) {
    if (master_->queue() &&
        disk_.home->database.read(store::FindBuild{id}).value().name.job == "A") {
      caf::anon_send(master_->queue(), AnswerStages{id, {{"ship", below(4) > 0, "ops"}}});
    }
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool toss() { return below(2) == 0; }

 private:
  /// Few schedules would otherwise get as far as a reservation.
  void begin_with_backlog() {
    deliver_all();
    for (int count = 0; count < 6; ++count) {
      submit();
    }
    deliver_all();
    pass_time();
    deliver_all();
  }

  std::mt19937_64 random_;
  const AgentHome& home_;
};

}  // namespace drover::test
