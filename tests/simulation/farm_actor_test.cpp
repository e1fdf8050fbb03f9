// A seeded simulation of a master's and an agent's real actors, with the real store. Each move is
// one message, one piece of disk work or one fault, so a fault can fall between any two messages.

#include <doctest/doctest.h>

#include <cstdlib>
#include <random>

#include "actors/master/store/queries.hpp"
#include "actors/platform/meters.hpp"
#include "tests/simulation/audited_farm.hpp"
#include "tests/simulation/simulated_jobs.hpp"
#include "tests/simulation/simulated_wire.hpp"

namespace drover {
namespace {

/// Enough for every actor that has crashed to be back, and for the agent to connect.
constexpr Duration restart_time = std::chrono::seconds(16);

class Simulation : test::AuditedFarm {
 public:
  Simulation(std::uint64_t seed, test::Tally& tally, const AgentHome& home)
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

  void run() {
    // Most schedules are short, which is quick, and a few go deep.
    for (std::size_t count = below(20) == 0 ? 3000 : 400; count > 0; --count) {
      move();
      check_locks();
    }
    settle();
    tally_["reserved start"] += static_cast<int>(meters().reserved_starts.exchange(0));
  }

 private:
  struct Move {
    std::size_t per_mille;
    void (Simulation::*make)();
  };

  void move() {
    static constexpr auto moves = std::to_array<Move>({
        {90, &Simulation::use_disk},
        {80, &Simulation::carry_to_master},
        {50, &Simulation::carry_to_agent},
        {20, &Simulation::work},
        {15, &Simulation::pass_time},
        {12, &Simulation::submit},
        {4, &Simulation::cancel},
        {3, &Simulation::answer},
        {4, &Simulation::cut},
        {8, &Simulation::crash_actor},
        {1, &Simulation::crash_master},
        {6, &Simulation::crash_master_under_reservation},
        {6, &Simulation::lose_database},
        {2, &Simulation::take_over},
        {1, &Simulation::crash_agent},
        {1, &Simulation::reboot_agent},
        {1, &Simulation::stay_away},
    });
    std::size_t lot = below(1000);
    for (const auto& [per_mille, make] : moves) {
      if (lot < per_mille) {
        (this->*make)();
        return;
      }
      lot -= per_mille;
    }
    handle_message();
  }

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

  // Progress.

  test::TestNode& either() { return toss() ? static_cast<test::TestNode&>(*master_) : *agent_; }

  void handle_message() {
    auto& actors = either().scheduler();
    if (!(toss() ? actors.try_run_once() : actors.try_run_once_lifo())) {
      actors.advance_time(Duration{});
      use_disk();
    }
  }

  void use_disk() {
    test::TestNode& node = either();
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
    for (test::Wire& wire : wires_) {
      if (wire.master.is_open() && wire.master.link->session && !wire.agent.sent->empty()) {
        return wire.agent.deliver_one(wire.master);
      }
    }
  }

  void carry_to_agent() {
    for (test::Wire& wire : wires_) {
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
      test::Wire& wire = wires_.emplace_back();
      wire.master.open(master_->node);
      wire.agent.open(agent_->node);
      wire.agent.link->session = agent_->node.directory.find<caf::actor>("a/uplink");
      caf::anon_send(master_->master, Arrival{wire.master.link});
      return Connection{wire.agent.link,
                        caf::actor_cast<caf::strong_actor_ptr>(wire.agent.far_end)};
    });
  }

  // Users.

  void submit() {
    spawn_function(master_->node.system,
                   [this, scheduler = master_->queue(),
                    &job = test::simulated_jobs()[disk_.is_slow && toss() ? 0 : below(3)]](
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

  // Faults.

  void cut() { std::ranges::for_each(wires_, std::bind_front(&Simulation::cut_wire, this)); }

  void cut_wire(test::Wire& wire) {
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
    for (test::Wire& wire : wires_) {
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
    for (test::Wire& wire : wires_) {
      wire.master.link->silent_for = 2 * silence_limit;
      wire.agent.sent = std::make_shared<decltype(wire.agent)::Queue>();
    }
    agent_->run();
    keepers_.end_leases();
    wait_on(*master_, restart_time);
    audit();
    const auto stranded = running();
    wait_on(*master_, test::RunningMaster::grace + 3 * heartbeat_interval);
    for (const Placement& build : stranded) {
      insist(stored(build.id).outcome.has_value(), build.id, "has outlasted the grace period");
      audited_.insert(build.id);
      ++tally_["lost to the grace period"];
    }
  }

  // The end.

  /// The faults end, and everything must come right long before any timeout.
  void settle() {
    heal_database();
    for (Duration waited{}; waited < restart_time; waited += heartbeat_interval / 2) {
      deliver_all();
      master_->scheduler().advance_time(heartbeat_interval / 2);
      agent_->scheduler().advance_time(heartbeat_interval / 2);
    }
    deliver_all();
    for (const Placement& build : running()) {
      insist(disk_.stored(build.id).cancelled_by.empty() || keepers_.is_cancelled(build.id),
             build.id, "is cancelled, and its keeper hasn't heard");
    }
    std::ranges::for_each(disk_.home->database.read(open_builds),
                          [this](const OpenBuild& build) { answer_for(build.queued.build.id); });
    deliver_all();
    for (int count = 0; count < 1000 && !keepers_.held().empty(); ++count) {
      work();
      deliver_all();
    }
    for (const BuildId id : accepted_) {
      const BuildRecord build = disk_.home->database.read(store::FindBuild{id}).value();
      insist(build.outcome.has_value(), id,
             "was accepted, and never finishes" + (build.outcome ? "" : describe_waits()));
      tally_["finished pipeline"] += build.has_stages ? 1 : 0;
      for (const AttemptRecord& attempt : build.attempts) {
        insist(keepers_.starts(attempt.id) <= 1, attempt.id, "has started twice");
      }
    }
    for (const Placement& build : running()) {
      insist(false, build.id, "runs for ever");
    }
    for (const AttemptId build : keepers_.held()) {
      insist(false, build, "stays on the agent for ever");
    }
  }

  void heal_database() {
    if (shared_) {
      shared_->heal();
    }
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
    for (const test::Wire& wire : wires_) {
      count += wire.master.sent->size() + wire.agent.sent->size();
    }
    return count;
  }

  static void wait_on(test::TestNode& node, Duration time) {
    for (node.run(); time > Duration{}; time -= heartbeat_interval) {
      node.scheduler().advance_time(heartbeat_interval);
      node.run();
    }
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool toss() { return below(2) == 0; }

  std::mt19937_64 random_;
  const AgentHome& home_;
};

std::uint64_t setting(const char* name, std::uint64_t usual) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : usual;
}

TEST_CASE(
    "no build is forgotten, no attempt runs twice and no lock has two holders, under any schedule "
    "of crashes and cut links") {
  constexpr std::uint64_t usual_count = 500;
  const std::uint64_t first = setting("DROVER_SEED", 0);
  const std::uint64_t count = setting("DROVER_SCHEDULES", usual_count);
  test::Tally tally;
  const test::Scratch scratch;
  const AgentHome home(scratch / "agent");
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    INFO("DROVER_SEED=" << seed);
    REQUIRE_NOTHROW(Simulation(seed, tally, home).run());
  }
  if (count < usual_count) {
    return;
  }
  for (const std::string event : {"success",
                                  "timeout",
                                  "retried stage",
                                  "finished pipeline",
                                  "held lock",
                                  "cancelled",
                                  "lost",
                                  "lost to the grace period",
                                  "order lost in flight",
                                  "news lost in flight",
                                  "master crash under a build",
                                  "agent crash under a build",
                                  "crash of attempt",
                                  "crash of build",
                                  "crash of runner",
                                  "crash of uplink",
                                  "reserved start",
                                  "master crash under a reservation",
                                  "takeover under a build",
                                  "takeover after a commit in doubt"}) {
    CHECK_MESSAGE(tally[event] >= 10, "the schedules hardly reach: " << event);
  }
}

}  // namespace
}  // namespace drover
