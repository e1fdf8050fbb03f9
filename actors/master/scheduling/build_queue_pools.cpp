// The part of BuildQueue that tells pools what waits for them.

#include "actors/master/scheduling/build_queue.hpp"

namespace drover {
namespace {

constexpr std::size_t named_jobs = 3;
/// So many of a line's attempts are looked at one by one.
constexpr std::size_t counted_attempts = 2000;
/// After this long, a pool's machines may have been mended.
constexpr Duration memory_of_shortcomings = std::chrono::minutes(10);

}  // namespace

bool BuildQueue::fits(const PoolOffer& pool, const Demand& demand) const {
  const auto known = pools_shortcomings_.find(pool.pool);
  return demand.agent.empty() && pool.teams.admits(demand.needs.team) &&
         (known == pools_shortcomings_.end() ||
          demand.needs.unmet_by(known->second.first, pool.teams).empty()) &&
         demand.labels.matches({pool.labels.begin(), pool.labels.end()});
}

/// Of several that fit, the first that can grow, so that one attempt starts one machine.
const PoolOffer* BuildQueue::pool_for(const Demand& demand) const {
  const PoolOffer* first = nullptr;
  for (const auto& [name, offer] : pools_) {
    if (fits(offer, demand)) {
      if (offer.is_growing) {
        return &offer;
      }
      first = first != nullptr ? first : &offer;
    }
  }
  return first;
}

/// How many could start on as many new agents. `new_builds` counts those of each job so far.
std::size_t BuildQueue::count_startable(const std::set<AttemptId>& line,
                                        std::map<std::string, std::size_t>& new_builds) const {
  const Build& first = *queued_.at(*line.begin()).build;
  const JobState& job = jobs_.at(first.ticket.name.job);
  std::size_t count = line.size();
  std::set<const Build*> sharing;
  auto id = line.begin();
  for (std::size_t left = std::min(line.size(), counted_attempts); left > 0; --left) {
    const Queued& queued = queued_.at(*id++);
    count -= queued.entry.shares_workspace && !sharing.insert(queued.build).second ? 1U : 0U;
  }
  if (const auto& limit = job.rules.max_concurrent; limit && !first.has_begun) {
    std::size_t& counted = new_builds[job.rules.job];
    counted += count = std::min(count, *limit - job.begun - counted);
  }
  return count;
}

void BuildQueue::describe_members(const PoolOffer& offer, PoolDemand& demand, Time now) {
  std::erase_if(pools_shortcomings_, [&](const auto& entry) {
    return now - entry.second.second > memory_of_shortcomings;
  });
  for (const std::string& name : offer.agents) {
    if (const Executors::Agent* agent = executors_.find(name)) {
      demand.members[name] = {agent->view(name, now), agent->busy > 0};
      if (agent->presence.online) {
        pools_shortcomings_[offer.pool] = {agent->presence.shortcomings, now};
      }
    }
  }
  for (const auto& [build, workspace] : workspaces_) {
    if (const auto member = demand.members.find(workspace.first.agent);
        member != demand.members.end()) {
      member->second.is_in_use = true;
    }
  }
}

PoolDemand BuildQueue::appraise(const PoolOffer& offer, Time now) {
  pools_.erase(offer.pool);
  std::map<std::string, std::size_t> coming_elsewhere;
  for (const auto& [name, other] : pools_) {
    coming_elsewhere[name] = other.coming;
  }
  if (!offer.why.empty()) {
    pools_[offer.pool] = offer;
  }
  PoolDemand demand;
  describe_members(offer, demand, now);
  std::map<std::string, std::size_t> new_builds;
  lines_.for_each([&](const Demand& wanted, const std::set<AttemptId>& line) {
    const PoolOffer* pool = paused_ ? nullptr : pool_for(wanted);
    if (pool == nullptr || pool->pool != offer.pool) {
      return;
    }
    std::size_t count = count_startable(line, new_builds);
    for (auto& [name, coming] : coming_elsewhere) {
      const std::size_t served = fits(pools_.at(name), wanted) ? std::min(count, coming) : 0;
      coming -= served;
      count -= served;
    }
    demand.attempts += count;
    if (demand.jobs.size() < named_jobs) {
      demand.jobs.push_back(queued_.at(*line.begin()).build->ticket.name.job);
    }
  });
  return demand;
}

}  // namespace drover
