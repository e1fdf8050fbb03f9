// A seeded simulation of a master's and an agent's real actors, with the real store. Each move is
// one message, one piece of disk work or one fault, so a fault can fall between any two messages.

#include <doctest/doctest.h>

#include <cstdlib>

#include "actors/master/store/queries.hpp"
#include "actors/platform/meters.hpp"
#include "tests/simulation/faulty_farm.hpp"

namespace drover {
namespace {

class Simulation : test::FaultyFarm {
 public:
  Simulation(std::uint64_t seed, test::Tally& tally, const AgentHome& home)
      : FaultyFarm(seed, tally, home) {}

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

  /// The faults end, and everything must come right long before any timeout.
  void settle() {
    heal_database();
    for (Duration waited{}; waited < test::restart_time; waited += heartbeat_interval / 2) {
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
