// The part of BuildQueue that says why an attempt waits, or can wait no longer.

#include <fmt/format.h>

#include "actors/master/scheduling/build_queue.hpp"
#include "config/units.hpp"

namespace drover {

std::vector<BuildQueue::Stranded> BuildQueue::stranded(Time now, Duration grace) const {
  std::vector<Stranded> found;
  for (const auto& [id, workspace] : workspaces_) {
    const Placement& first = workspace.first;
    const Executors::Agent* agent = executors_.find(first.agent, first.fingerprint);
    if (agent != nullptr && (agent->presence.online || now - agent->offline_since <= grace)) {
      continue;
    }
    const std::string why = fmt::format(
        "agent {} has the build's shared workspace, and was {}", first.agent,
        agent == nullptr ? "removed" : "away for more than " + describe_duration(grace));
    for (const AttemptId attempt : builds_.at(id).attempts) {
      if (queued_.contains(attempt) && queued_.at(attempt).entry.shares_workspace) {
        found.push_back({first.name, attempt, why});
      }
    }
  }
  return found;
}

std::string BuildQueue::explain(AttemptId id) const {
  if (const auto running = running_.find(id); running != running_.end()) {
    return running_obstacle(running->second);
  }
  const auto queued = queued_.find(id);
  if (queued == queued_.end()) {
    return "";
  }
  if (std::string obstacle = job_obstacle(*queued->second.build); !obstacle.empty()) {
    return obstacle;
  }
  const Demand* demand = lines_.demand_of(id);
  if (demand == nullptr) {
    const std::string& team = queued->second.entry.needs.team;
    return locks_.explain(id, [&](const BuildName& holder) {
      return team.empty() || jobs_.at(holder.job).rules.team == team ? holder.text()
                                                                     : "a build of another team";
    });
  }
  for (const auto& [name, offer] : pools_) {
    if (offer.coming > 0 && fits(offer, *demand)) {
      return offer.why;
    }
  }
  const PoolOffer* pool = pool_for(*demand);
  return pool != nullptr ? pool->why : executors_.obstacle(*demand);
}

std::string BuildQueue::job_obstacle(const Build& build) const {
  const JobState& job = jobs_.at(build.ticket.name.job);
  if (paused_) {
    return "the queue is paused";
  }
  if (build.has_begun || job.takes_builds()) {
    return "";
  }
  return job.rules.enabled ? fmt::format("job {} is at its max_concurrent of {}", job.rules.job,
                                         job.rules.max_concurrent.value())
                           : fmt::format("job {} is disabled", job.rules.job);
}

std::string BuildQueue::running_obstacle(const Placement& placement) const {
  const Executors::Agent* agent = executors_.find(placement.agent, placement.fingerprint);
  if (agent != nullptr && !agent->presence.online) {
    return fmt::format("agent {} is offline; the build reports when it returns", placement.agent);
  }
  if (agent != nullptr && agent->presence.trouble.starts_with("its disk")) {
    return fmt::format("it may be waiting for room on agent {}: {}", placement.agent,
                       agent->presence.trouble);
  }
  return "";
}

}  // namespace drover
