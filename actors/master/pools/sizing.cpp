#include "actors/master/pools/sizing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/units.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr Duration longest_backoff = 5min;
/// How many of its commands a pool starts at one look.
constexpr std::size_t burst = 16;

std::size_t executors_of(const PoolRecord& pool) { return pool.once ? 1 : pool.executors; }

std::string whole_seconds(auto time) {
  return fmt::format("{} s", std::max<std::int64_t>(0, time / 1s));
}

}  // namespace

void PoolSizing::Backoff::add(const std::string& reason, Timestamp now) {
  if (now >= until) {  // Those that were started together count as one.
    until = now + std::min<Duration>(2s * (1 << std::min(failures++, 10U)), longest_backoff);
  }
  why = reason;
}

void PoolSizing::note_failed_start(const std::string& machine, const std::string& why,
                                   Timestamp now) {
  if (failed_.insert(machine).second) {
    starts_.add(why, now);
  }
}

void PoolSizing::note_failed_stop(const std::string& machine, const std::string& why,
                                  Timestamp now) {
  stops_[machine].add(why, now);
}

std::string PoolSizing::trouble() const {
  const auto stuck =
      std::ranges::find_if(stops_, [](const auto& entry) { return entry.second.failures > 0; });
  return stuck != stops_.end() ? stuck->second.why : starts_.why;
}

bool PoolSizing::is_over(const Machine& machine, const PoolContents& contents,
                         const PoolDemand& demand, Timestamp now) {
  const PoolRecord& pool = contents.pool;
  if (machine.state == MachineState::starting) {
    if (now - machine.started_at >= pool.start_timeout) {
      note_failed_start(
          machine.name,
          fmt::format("{} didn't join within {}", machine.name, spell_duration(pool.start_timeout)),
          now);
    }
    return pool.is_removed || failed_.contains(machine.name);
  }
  if (joined_.insert(machine.name).second) {
    starts_ = {};
  }
  const auto member = demand.members.find(machine.name);
  return member == demand.members.end() ||
         (!member->second.is_in_use &&
          (member->second.agent.is_drained || member->second.agent.offline_for > grace_));
}

PoolSizing::Moves PoolSizing::decide(const PoolContents& contents, const PoolDemand& demand,
                                     Timestamp now) {
  const PoolRecord& pool = contents.pool;
  forget_all_but(contents.machines);
  Moves moves;
  std::size_t alive = 0;
  std::size_t spare = 0;  // They are on their way, or idle.
  std::vector<std::string> idle;
  for (const Machine& machine : contents.machines) {
    const auto member = demand.members.find(machine.name);
    if (machine.state == MachineState::stopping) {
      if (now >= stops_[machine.name].until) {
        moves.stops.push_back(machine.name);
      }
    } else if (is_over(machine, contents, demand, now)) {
      moves.give_ups.push_back(machine.name);
    } else if (member != demand.members.end() && member->second.agent.is_drained) {
      continue;
    } else if (member != demand.members.end() && (member->second.is_in_use || pool.is_removed)) {
      ++alive;
      idle_since_.erase(machine.name);
      if (pool.is_removed) {
        moves.drains.push_back(machine.name);
      }
    } else {
      const bool has_joined = machine.state == MachineState::joined;
      const bool is_usable = !has_joined || member->second.agent.why.empty();
      alive += is_usable ? 1 : 0;
      spare += is_usable ? 1 : 0;
      if (has_joined &&
          now - idle_since_.try_emplace(machine.name, now).first->second >= pool.idle) {
        (is_usable ? idle : moves.drains).push_back(machine.name);
      }
    }
  }
  idle.resize(std::min(idle.size(), alive - std::min<std::size_t>(alive, pool.least)));
  moves.drains.insert(moves.drains.end(), idle.begin(), idle.end());

  const auto lack = [](std::size_t wanted, std::size_t there) {
    return wanted - std::min(wanted, there);
  };
  const std::size_t each = executors_of(pool);
  const std::size_t wanted =
      std::max(lack((demand.attempts + each - 1) / each, spare), lack(pool.least, alive));
  if (!pool.is_removed && now >= starts_.until) {
    // After a failure, one at a time must show that it works again.
    moves.starts = std::min({wanted, lack(pool.most, contents.machines.size()),
                             starts_.failures > 0 ? lack(1, spare) : burst});
  }
  return moves;
}

void PoolSizing::forget_all_but(const std::vector<Machine>& machines) {
  std::set<std::string> names;
  std::ranges::transform(machines, std::inserter(names, names.end()), &Machine::name);
  const auto is_gone = [&](const std::string& name) { return !names.contains(name); };
  std::erase_if(stops_, [&](const auto& entry) { return is_gone(entry.first); });
  std::erase_if(idle_since_, [&](const auto& entry) { return is_gone(entry.first); });
  std::erase_if(failed_, is_gone);
  std::erase_if(joined_, is_gone);
}

PoolOffer PoolSizing::offer(const PoolContents& contents, Timestamp now) const {
  const auto& [pool, machines] = contents;
  PoolOffer offer{.pool = pool.name, .labels = pool.labels, .teams = pool.teams};
  std::ranges::transform(machines, std::back_inserter(offer.agents), &Machine::name);
  const auto is_coming = [&](const Machine& machine) {
    return machine.state == MachineState::starting && !failed_.contains(machine.name);
  };
  offer.coming =
      static_cast<std::size_t>(std::ranges::count_if(machines, is_coming)) * executors_of(pool);
  offer.is_growing = machines.size() < pool.most && now >= starts_.until;
  const std::string waiting = "waiting for an agent of pool " + pool.name;
  if (pool.is_removed) {
    return offer;
  }
  if (offer.coming > 0) {
    offer.why =
        fmt::format("{}, started {} ago", waiting,
                    whole_seconds(now - std::ranges::find_if(machines, is_coming)->started_at));
  } else if (now < starts_.until) {
    offer.why = fmt::format("{}, which tries again in {}: {}", waiting,
                            whole_seconds(starts_.until - now), starts_.why);
  } else {
    offer.why = offer.is_growing
                    ? waiting
                    : fmt::format("{}, which is at its limit of {}", waiting, pool.most);
  }
  return offer;
}

}  // namespace drover
