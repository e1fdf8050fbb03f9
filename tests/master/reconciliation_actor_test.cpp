// A seeded simulation: the master's real actors and store against a model of an agent. Each move is
// one message, one piece of disk work or one fault, so a fault can fall between any two messages.

#include <doctest/doctest.h>

#include <cstdlib>
#include <random>
#include <variant>

#include "tests/master/model_agent.hpp"
#include "tests/master/running_master.hpp"

namespace drover {
namespace {

using Tally = std::map<std::string, int>;

struct Order {
  enum class Kind { assign, cancel, forget };
  Kind kind;
  BuildId build;
};

/// One connection, with the messages that are in flight on it.
struct Wire {
  std::shared_ptr<test::ScriptedLink> link = std::make_shared<test::ScriptedLink>();
  std::shared_ptr<std::deque<Order>> to_agent = std::make_shared<std::deque<Order>>();
  std::deque<std::variant<Hello, Report>> to_master;
  caf::actor far_end;
};

class Simulation {
 public:
  Simulation(std::uint64_t seed, Tally& tally) : random_(seed), tally_(tally) {}

  void run() {
    for (int count = 0; count < 2000; ++count) {
      move();
    }
    settle();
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
        {60, &Simulation::work},
        {50, &Simulation::connect},
        {8, &Simulation::submit},
        {4, &Simulation::cancel},
        {6, &Simulation::cut},
        {3, &Simulation::crash_master},
        {3, &Simulation::crash_agent},
        {2, &Simulation::reboot_agent},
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

  // Progress.

  void handle_message() {
    auto& actors = static_cast<caf::scheduler::test_coordinator&>(master_->node.system.scheduler());
    if (!(toss() ? actors.try_run_once() : actors.try_run_once_lifo())) {
      actors.advance_time(Duration{});
      use_disk();
    }
  }

  void use_disk() {
    if ((toss() ? master_->io : master_->syncs).run_one()) {
      audit();
    }
  }

  /// Also from a connection that the agent has given up, until the master closes it.
  void carry_to_master() {
    for (Wire& wire : wires_) {
      if (wire.link->is_open && wire.link->session && !wire.to_master.empty()) {
        std::visit(
            [&](const auto& message) { caf::send_as(wire.far_end, wire.link->session, message); },
            wire.to_master.front());
        wire.to_master.pop_front();
        return;
      }
    }
  }

  void carry_to_agent() {
    if (!connected_ || wires_.back().to_agent->empty()) {
      return;
    }
    const auto [kind, build] = wires_.back().to_agent->front();
    wires_.back().to_agent->pop_front();
    if (kind == Order::Kind::forget) {
      insist(disk_.stored(build).outcome.has_value(), build, "is forgotten before it has a result");
      agent_.forget(build);
    } else {
      tell_master(agent_.assign(build, kind == Order::Kind::cancel));
    }
  }

  void work() {
    if (const auto held = agent_.held(); !held.empty()) {
      const BuildId build = held[below(held.size())];
      tell_master(agent_.work_on(build));
      insist(agent_.starts(build) <= 1, build, "has started twice");
    }
  }

  void tell_master(const std::optional<Report>& report) {
    if (report && connected_) {
      wires_.back().to_master.emplace_back(*report);
    }
  }

  void connect() {
    if (std::exchange(connected_, true)) {
      return;
    }
    Wire& wire = wires_.emplace_back();
    wire.far_end = spawn_function(
        master_->node.system,
        [orders = wire.to_agent](caf::event_based_actor* self) -> caf::behavior {
          self->set_default_handler(caf::drop);
          self->set_error_handler([](caf::error&) {});
          return {[orders](const Assign& order) {
                    orders->push_back(
                        {order.cancelled_by.empty() ? Order::Kind::assign : Order::Kind::cancel,
                         order.assignment.id});
                  },
                  [orders](Forget order) {
                    orders->push_back({Order::Kind::forget, order.build});
                  }};
        });
    wire.to_master.emplace_back(agent_.hello());
    caf::anon_send(master_->master, Arrival{wire.link});
  }

  // Users.

  void submit() {
    spawn_function(master_->node.system, [this, scheduler = master_->scheduler()](
                                             caf::event_based_actor* self) {
      if (scheduler) {
        self->request(scheduler, caf::infinite, test::RunningMaster::submission())
            .then([this](Result<BuildRecord>& build) { accepted_.push_back(build.value().id); },
                  [](caf::error&) {});
      }
    });
  }

  void cancel() {
    if (const auto builds = running(); !builds.empty() && master_->scheduler()) {
      caf::anon_send(master_->scheduler(), CancelBuild{builds[below(builds.size())].name, "ops"});
    }
  }

  // Faults.

  void cut() {
    if (!std::exchange(connected_, false)) {
      return;
    }
    Wire& wire = wires_.back();
    const std::size_t arriving = below(wire.to_master.size() + 1);
    tally_["order lost in flight"] += static_cast<int>(wire.to_agent->size());
    tally_["news lost in flight"] += static_cast<int>(wire.to_master.size() - arriving);
    wire.to_master.resize(arriving);
    if (toss()) {
      wire.link->close();  // Or else it stays half open.
    }
  }

  void crash_master() {
    tally_["master crash under a build"] += running().empty() ? 0 : 1;
    connected_ = false;
    wires_.clear();
    master_.emplace(disk_);
  }

  void crash_agent() {
    tally_["agent crash under a build"] += agent_.held().empty() ? 0 : 1;
    cut();
    agent_.crash();
  }

  void reboot_agent() {
    cut();
    agent_.reboot([this] { return toss(); });
  }

  void stay_away() {
    cut();
    for (Wire& wire : wires_) {
      wire.link->silent_for = 2 * silence_limit;
    }
    master_->run();
    audit();
    const auto stranded = running();
    master_->advance(test::RunningMaster::grace + 3 * heartbeat_interval);
    for (const Placement& build : stranded) {
      insist(disk_.stored(build.id).outcome.has_value(), build.id,
             "has outlasted the grace period");
      audited_.insert(build.id);
      ++tally_["lost to the grace period"];
    }
  }

  // The promises.

  /// Judges each result as soon as it is committed.
  void audit() {
    for (const BuildRecord& build : disk_.home.database.read(
             [](Sql& sql) { return list_builds(sql, {.state = BuildState::finished}); })) {
      if (!audited_.insert(build.id).second) {
        continue;
      }
      const BuildResult result = build.outcome.value().result;
      ++tally_[std::string(name_of(result))];
      if (result == BuildResult::lost) {
        insist(build.ledger != agent_.ledger(), build.id,
               "is lost, though its ledger is unchanged");
      } else if (result == BuildResult::cancelled) {
        insist(!build.cancelled_by.empty(), build.id, "is cancelled, though nobody asked");
      } else {
        insist(agent_.starts(build.id) == 1, build.id, "has a result, though it never started");
      }
    }
  }

  /// The faults end, and everything must come right with no help from the clock.
  void settle() {
    connect();
    deliver_all();
    for (const Placement& build : running()) {
      insist(disk_.stored(build.id).cancelled_by.empty() || agent_.is_cancelled(build.id), build.id,
             "is cancelled, and its agent hasn't heard");
    }
    for (int count = 0; count < 1000 && !agent_.held().empty(); ++count) {
      work();
      deliver_all();
    }
    for (const BuildId build : accepted_) {
      insist(disk_.stored(build).outcome.has_value(), build, "was accepted, and never finishes");
    }
    for (const Placement& build : running()) {
      insist(false, build.id, "runs for ever");
    }
    for (const BuildId build : agent_.held()) {
      insist(false, build, "stays on the agent for ever");
    }
  }

  void deliver_all() {
    master_->run();
    while (!wires_.back().to_master.empty() || !wires_.back().to_agent->empty()) {
      if (!wires_.back().link->is_open || !wires_.back().link->session) {
        throw std::runtime_error("the master doesn't serve a sound connection");
      }
      carry_to_master();
      carry_to_agent();
      master_->run();
    }
    audit();
  }

  static void insist(bool holds, BuildId build, const std::string& complaint) {
    if (!holds) {
      throw std::runtime_error("build " + std::to_string(to_number(build)) + " " + complaint);
    }
  }

  std::vector<Placement> running() { return disk_.home.database.read(running_builds); }
  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool toss() { return below(2) == 0; }

  std::mt19937_64 random_;
  Tally& tally_;
  test::ModelAgent agent_;
  std::vector<BuildId> accepted_;
  std::set<BuildId> audited_;
  test::MasterDisk disk_;
  std::optional<test::RunningMaster> master_{std::in_place, disk_};
  std::vector<Wire> wires_;  ///< All since the master started. The last is the agent's.
  bool connected_ = false;   ///< As the agent sees it.
};

std::uint64_t setting(const char* name, std::uint64_t usual) {
  const char* text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : usual;
}

TEST_CASE("no build is forgotten or run twice under any schedule of crashes and cut links") {
  constexpr std::uint64_t usual_count = 30;
  const std::uint64_t first = setting("DROVER_SEED", 0);
  const std::uint64_t count = setting("DROVER_SCHEDULES", usual_count);
  Tally tally;
  for (std::uint64_t seed = first; seed < first + count; ++seed) {
    INFO("DROVER_SEED=" << seed);
    REQUIRE_NOTHROW(Simulation(seed, tally).run());
  }
  if (count < usual_count) {
    return;
  }
  for (const std::string event :
       {"success", "cancelled", "lost", "lost to the grace period", "order lost in flight",
        "news lost in flight", "master crash under a build", "agent crash under a build"}) {
    CHECK_MESSAGE(tally[event] >= 10, "the schedules hardly reach: " << event);
  }
}

}  // namespace
}  // namespace drover
