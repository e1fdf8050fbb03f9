#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "actors/master/pools/sizing.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

/// Machines that join, fail, work and vanish at random, and a master that forgets what it knew.
struct World {
  explicit World(unsigned seed) : dice(seed) {
    contents.pool = {
        .name = "p", .least = roll(3), .most = 3 + roll(5), .idle = 4s, .start_timeout = 9s};
  }

  std::uint32_t roll(std::uint32_t sides) { return static_cast<std::uint32_t>(dice() % sides); }

  void disturb() {
    demand.attempts = roll(4) == 0 ? roll(12) : demand.attempts;
    if (roll(40) == 0) {
      sizing = PoolSizing(5s);
    }
    for (Machine& machine : contents.machines) {
      if (machine.state == MachineState::starting && roll(20) == 0) {
        sizing.note_failed_start(machine.name, "it failed", now);
      } else if (machine.state == MachineState::starting && roll(4) == 0) {
        machine.state = MachineState::joined;
        demand.members[machine.name].agent.state = AgentState::online;
      }
    }
    for (auto& [name, member] : demand.members) {
      member.is_in_use = roll(2) == 0 && (member.is_in_use || !member.agent.is_drained);
    }
    std::erase_if(demand.members, [&](const auto&) { return roll(60) == 0; });
  }

  Machine& machine(const std::string& name) {
    return *std::ranges::find(contents.machines, name, &Machine::name);
  }

  void step() {
    const PoolSizing::Moves moves = sizing.decide(contents, demand, now += 1s);
    const auto coming = static_cast<std::size_t>(
        std::ranges::count(contents.machines, MachineState::starting, &Machine::state));
    CHECK((moves.starts == 0 ||
           moves.starts + coming <= std::max<std::size_t>(demand.attempts, contents.pool.least) +
                                        moves.give_ups.size()));
    for (const std::string& name : moves.drains) {
      demand.members[name].agent.is_drained = true;
    }
    for (const std::string& name : moves.give_ups) {
      CHECK((!demand.members.contains(name) || !demand.members[name].is_in_use ||
             machine(name).state == MachineState::starting));
      machine(name).state = MachineState::stopping;
      demand.members.erase(name);
    }
    for (const std::string& name : moves.stops) {
      if (roll(3) == 0) {
        sizing.note_failed_stop(name, "it failed", now);
      } else {
        std::erase_if(contents.machines, [&](const Machine& each) { return each.name == name; });
      }
    }
    for (std::size_t count = 0; count < moves.starts; ++count) {
      contents.machines.push_back({std::to_string(++started), MachineState::starting, now});
    }
    CHECK(contents.machines.size() <= contents.pool.most);
  }

  std::mt19937 dice;
  PoolSizing sizing{5s};
  PoolContents contents;
  PoolDemand demand;
  Timestamp now;
  int started = 0;
};

TEST_CASE("a pool keeps to its limits, gives up no busy agent, and ends with nothing") {
  for (unsigned seed = 1; seed <= 100; ++seed) {
    INFO("seed ", seed);
    World world(seed);
    for (int second = 0; second < 200; ++second) {
      world.disturb();
      world.step();
    }
    CHECK(world.started > 0);
    world.demand.attempts = world.contents.pool.least = 0;
    for (auto& [name, member] : world.demand.members) {
      member.is_in_use = false;
    }
    for (int second = 0; second < 2000 && !world.contents.machines.empty(); ++second) {
      world.step();
    }
    CHECK(world.contents.machines.empty());
  }
}

TEST_CASE("a pool whose starts fail waits twice as long each time, up to five minutes") {
  PoolSizing sizing(5s);
  const PoolContents contents{{.name = "p", .most = 9}};
  std::vector<std::int64_t> seconds;
  for (std::int64_t second = 0; seconds.size() < 11; ++second) {
    const Timestamp now = Timestamp() + std::chrono::seconds(second);
    if (const std::size_t starts = sizing.decide(contents, {.attempts = 5}, now).starts) {
      CHECK(starts == (seconds.empty() ? 5 : 1));
      sizing.note_failed_start(std::to_string(second), "no quota", now);
      seconds.push_back(second);
    }
  }
  CHECK(seconds == std::vector<std::int64_t>{0, 2, 6, 14, 30, 62, 126, 254, 510, 810, 1110});
  CHECK(sizing.trouble() == "no quota");
}

}  // namespace
}  // namespace drover
